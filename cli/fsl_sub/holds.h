#pragma once

#include "cli/fsl_sub/options.h"
#include "engine/graph/submission.h"

namespace fascicle::fsl_sub {

// Adds the holds of -j and --array_hold. Only Grid Engine `takes_names` of jobs as well as ids.
void read_holds(const Options& options, bool takes_names, Submission& submission);

}  // namespace fascicle::fsl_sub
