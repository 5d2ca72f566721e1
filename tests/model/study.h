// Definitions of runs, made without a workflow file.
#pragma once

#include "engine/graph/definition.h"

namespace fascicle::model {

// Axes 0 and 1, and no stage yet.
Definition subjects_and_parts(std::uint32_t subjects, std::uint32_t parts);

// For each subject: split, a fit for each part, merge.
Definition study(std::uint32_t subjects, std::uint32_t parts);

// An fsl_sub call; with `tasks` above zero, an array.
Definition submission(std::uint32_t tasks, std::vector<Hold> holds = {});

}  // namespace fascicle::model
