// Fills the room with tasks that can start at once. Pure.
#pragma once

#include "engine/planner/batch.h"
#include "engine/planner/holds.h"

namespace fascicle {

// How many of a stage's ready tasks should go out now, room permitting.
std::int64_t count_due(const Run& run, StageId stage);

// The dependencies for holds on jobs that are not ours.
std::vector<Dependency> foreign_dependencies(const Run& run, const Holds& holds);

// Within a run, earlier subjects go first, and within a subject, later stages. Workflow runs take turns with
// each other, and with the fsl_sub runs as a whole, which go in the order of their submission.
// Returns whether tasks were left for want of room.
bool feed_ready_tasks(State& state, const RunFinder& find, Feed& feed);

}  // namespace fascicle
