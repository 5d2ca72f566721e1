#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace fascicle {

// The numbers are stored, one digit a task.
enum class TaskState : std::uint8_t {
  kWaiting = 0,  // for its parents, or for room
  kQueued = 1,   // in a scheduler's job
  kRunning = 2,
  kSucceeded = 3,
  kSkipped = 4,  // not needed
  kFailed = 5,
  kBlocked = 6,  // something that it waits for failed or was cancelled
  kCancelled = 7,
  kExpanded = 8,  // a placeholder whose tasks have taken its place; no task at all
};

inline constexpr std::array<std::string_view, 8> kTaskStateNames = {
    "waiting", "queued", "running", "succeeded", "skipped", "failed", "blocked", "cancelled"};

inline std::string_view state_name(TaskState state) {
  return kTaskStateNames.at(static_cast<std::size_t>(state));
}

inline bool is_active(TaskState state) { return state <= TaskState::kRunning; }
inline bool is_done(TaskState state) {
  return state == TaskState::kSucceeded || state == TaskState::kSkipped || state == TaskState::kExpanded;
}
inline bool ended_badly(TaskState state) { return !is_active(state) && !is_done(state); }

class TaskCounts {
 public:
  std::int64_t& operator[](TaskState state) { return counts_[static_cast<std::size_t>(state)]; }
  std::int64_t operator[](TaskState state) const { return counts_[static_cast<std::size_t>(state)]; }

  std::int64_t active() const { return counts_[0] + counts_[1] + counts_[2]; }
  std::int64_t done() const { return counts_[3] + counts_[4]; }
  std::int64_t ended_badly() const { return counts_[5] + counts_[6] + counts_[7]; }
  std::int64_t total() const { return active() + done() + ended_badly(); }

 private:
  std::array<std::int64_t, 9> counts_{};
};

}  // namespace fascicle
