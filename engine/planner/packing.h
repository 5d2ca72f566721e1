// The planner for one machine: which ready tasks to start in the room that is free. Pure.
#pragma once

#include <vector>

#include "engine/state/run.h"

namespace fascicle {

struct Start {
  TaskId task;
  Resources resources;  // of all its ranks
};

// What a task asks for, with all its MPI ranks on one machine.
Resources request_of_all_ranks(const Run& run, TaskId task);

// A request for more cores or memory than the whole machine has gets all that it has.
Resources fit_to_machine(Resources request, const Capacity& machine);

// Earlier subjects go first, and within one, later stages. Smaller tasks fill the gaps that larger ones
// leave, except that a free GPU is not left idle for want of cores or memory that such a task would take.
std::vector<Start> plan_starts(const Run& run, const Capacity& machine, Capacity free);

}  // namespace fascicle
