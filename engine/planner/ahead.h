// Submits tasks whose parents have not ended, with the scheduler's own dependencies. Pure.
//
// That saves a tick and a turn in the queue, and is all that moves work on where compute nodes cannot submit.
// A task goes ahead only if a dependency can name just what it waits for: waiting for more would put a
// barrier between subjects. Any other is submitted once it is ready.
#pragma once

#include "engine/planner/batch.h"
#include "engine/planner/holds.h"

namespace fascicle {

void feed_tasks_ahead(State& state, const RunFinder& find, Feed& feed);

}  // namespace fascicle
