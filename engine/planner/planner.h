// The planner for a cluster: from the state, the queue, the limits and the time to what is submitted and
// cancelled. It does no input or output.
#pragma once

#include "engine/planner/situation.h"

namespace fascicle {

// Adds to `decisions`, and brings `state` in line with them. The state's jobs must agree with the census.
void plan(State& state, const Situation& situation, Decisions& decisions);

// Whether a runner that has just published a result of `run` should tick. Most do not, so that the load on
// the scheduler grows with jobs and not with tasks.
bool is_tick_due(const State& state, const Run& run);

// Whether a tick job is queued that will look after this job.
bool is_watched(const Dispatch& dispatch, const Job& job, Time now);

// Whether some job of ours will tick again, if any work needs that.
bool is_carried(const State& state);

}  // namespace fascicle
