// How a command hands a run over to a cluster, and when it may leave.
#pragma once

#include <functional>

#include "engine/backend.h"
#include "engine/cluster/cluster.h"

namespace fascicle {

// Each returns the run as it is once some job of ours will carry it on.

// If none ever can, this says so and returns.
Run admit_workflow(const Cluster& cluster, const std::function<Run&(State&)>& admit, Observer& observer);

// If none ever can, this stays until all of the run is submitted. If it throws, nothing of the run will
// start.
Run admit_submission(const Cluster& cluster, Run run, Observer& observer);

// Returns once none of its jobs is in the queue.
void cancel_run(const Cluster& cluster, RunId id);

}  // namespace fascicle
