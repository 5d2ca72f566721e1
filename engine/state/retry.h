// Whether a task is tried again, and with how much. Pure.
#pragma once

#include <vector>

#include "engine/state/attempt.h"

namespace fascicle {

// The most that a stage's finished tasks used.
struct Usage {
  std::int64_t tasks = 0;
  Bytes memory = 0;
  double seconds = 0;
};

// So many finished tasks size the rest of a stage with `memory: auto` or `time: auto`.
inline constexpr std::int64_t kTasksToSizeBy = 3;

// `attempts` are all of one task's, and the last did not succeed.
bool may_try_again(const Definition& definition, const Stage& stage, const std::vector<Attempt>& attempts);

// What the next attempt asks for: what `auto` has learnt, and more of whatever ran out.
Resources next_request(Resources declared, const Stage& stage, const Usage& usage,
                       const std::vector<Attempt>& attempts);

}  // namespace fascicle
