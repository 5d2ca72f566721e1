#include "engine/state/attempt.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "support/error.h"

namespace fascicle {
namespace {

std::string describe_status(int status) {
  constexpr int kNotFound = 127;
  if (status > kSignalBase && status < kSignalBase + SIGRTMIN) {
    return fmt::format("exit status {} ({})", status, lower_case(::strsignal(status - kSignalBase)));
  }
  return fmt::format("exit status {}{}", status, status == kNotFound ? " (command not found)" : "");
}

}  // namespace

std::string_view outcome_name(Outcome outcome) { return kOutcomeNames.at(static_cast<std::size_t>(outcome)); }

Outcome parse_outcome(std::string_view name) {
  const auto* found = std::find(kOutcomeNames.begin(), kOutcomeNames.end(), name);
  if (found == kOutcomeNames.end()) fail("unknown outcome '{}'", name);
  return static_cast<Outcome>(found - kOutcomeNames.begin());
}

bool is_failure(Outcome outcome) {
  return outcome == Outcome::kFailed || outcome == Outcome::kOutOfMemory || outcome == Outcome::kTimedOut;
}

std::string describe_ending(const Attempt& attempt) {
  if (!attempt.detail.empty()) return attempt.detail;
  const Resources& granted = attempt.granted;
  switch (attempt.outcome) {
    case Outcome::kFailed:
      return describe_status(attempt.exit_status);
    case Outcome::kOutOfMemory:
      return "ran out of memory" + (granted.memory > 0 ? " (" + format_memory(granted.memory) + ")" : "");
    case Outcome::kTimedOut:
      return "ran out of time" + (granted.time > 0 ? " (" + format_duration(granted.time) + ")" : "");
    case Outcome::kLost:
      return "interrupted";
    default:
      return std::string(outcome_name(attempt.outcome));
  }
}

}  // namespace fascicle
