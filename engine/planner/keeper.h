// Keeps one tick job in the queue for as long as any run may need one. Pure.
//
// Runners do most of the ticking, as their tasks end. The tick job is there for what they cannot see: a job
// that died without a word, a queue that the user's other jobs had filled.
#pragma once

#include <optional>

#include "engine/planner/room.h"

namespace fascicle {

// Nothing if no run needs one, or there can be none.
std::optional<Placed> place_keeper(State& state, const Situation& situation);

// Before work is planned, since it frees a slot.
void dismiss_unfit_keeper(State& state, const Situation& situation, Room& room, Decisions& decisions);

// After work is planned.
void plan_keeper(State& state, const Situation& situation, const std::optional<Placed>& placed, Room& room,
                 Decisions& decisions);

}  // namespace fascicle
