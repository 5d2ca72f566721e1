#include "engine/state/retry.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fascicle {
namespace {

// A task that takes its node down with it must not do so for ever.
constexpr int kMostLostAttempts = 20;
// For a resource that we chose: running out of it is our mistake, whatever `retry` says.
constexpr int kMostWrongRules = 3, kMostWrongGuesses = 5;
constexpr double kGuessFactor = 2;

constexpr double kMemoryMargin = 1.3, kTimeMargin = 1.5;
// Requests that differ cannot share an array, so they come in steps.
constexpr Bytes kMemoryStep = 256 * kMebibyte;
constexpr Seconds kTimeStep = 300;

std::int64_t scaled(double amount, double factor, std::int64_t step = 1) {
  const auto unit = static_cast<double>(step);
  return step * std::llround(std::min(std::ceil(amount * factor / unit), 1e16 / unit));
}

bool is_wrong_guess(const Stage& stage, const Attempt& attempt) {
  return (attempt.outcome == Outcome::kOutOfMemory && stage.auto_memory) ||
         (attempt.outcome == Outcome::kTimedOut && stage.auto_time);
}

}  // namespace

bool may_try_again(const Definition& definition, const Stage& stage, const std::vector<Attempt>& attempts) {
  int failures = 0, lost = 0, wrong_guesses = 0;
  for (const Attempt& attempt : attempts) {
    if (attempt.forgiven) continue;
    if (attempt.outcome == Outcome::kLost) ++lost;
    if (!is_failure(attempt.outcome)) continue;
    if (!is_wrong_guess(stage, attempt) ||
        ++wrong_guesses >= (definition.submission ? kMostWrongRules : kMostWrongGuesses))
      ++failures;
  }
  const bool may_be_lost = !definition.submission || stage.placement.requeue;
  return failures < stage.retry.attempts && lost < (may_be_lost ? kMostLostAttempts : 1);
}

Resources next_request(Resources declared, const Stage& stage, const Usage& usage,
                       const std::vector<Attempt>& attempts) {
  Resources request = declared;
  if (usage.tasks >= kTasksToSizeBy) {
    if (stage.auto_memory)
      request.memory = scaled(static_cast<double>(usage.memory + 1), kMemoryMargin, kMemoryStep);
    if (stage.auto_time) request.time = scaled(usage.seconds + 1, kTimeMargin, kTimeStep);
  }
  // The first tasks to finish are the shortest, so one that they misjudged gets at least what they had.
  bool is_first_timeout = true;
  for (const Attempt& attempt : attempts) {
    const bool guessed = is_wrong_guess(stage, attempt);
    const double least = guessed ? kGuessFactor : 1;
    // A task that asked for nothing met the queue's default, which only its use shows.
    if (attempt.outcome == Outcome::kOutOfMemory) {
      const double factor = std::max(stage.retry.memory, least);
      const Bytes had = attempt.granted.memory > 0 ? attempt.granted.memory : attempt.peak_memory;
      const bool user_gave_more = attempt.forgiven && declared.memory > had;
      if (factor > 1 && !user_gave_more)
        request.memory =
            std::max({request.memory, declared.memory, scaled(static_cast<double>(had), factor)});
    } else if (attempt.outcome == Outcome::kTimedOut) {
      const double factor = std::max(stage.retry.time, least);
      const double had = attempt.granted.time > 0 ? static_cast<double>(attempt.granted.time)
                                                  : attempt.ended - attempt.started;
      const bool user_gave_more = attempt.forgiven && static_cast<double>(declared.time) > had;
      if (factor > 1 && !user_gave_more)
        request.time = std::max({request.time, declared.time, scaled(had, factor)});
      if (std::exchange(is_first_timeout, false) && guessed && usage.tasks >= kTasksToSizeBy &&
          declared.time == 0)
        request.time = 0;
    }
  }
  return request;
}

}  // namespace fascicle
