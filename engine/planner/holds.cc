#include "engine/planner/holds.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/state/state.h"

namespace fascicle {

namespace {

// In a Slurm federation, a job's id has its cluster's number in the top bits.
constexpr RunId kFirstFederatedId = RunId{2} << 26;

}  // namespace

Holds::Holds(const Run& run, const RunFinder& find) : run_(run) {
  if (!run.definition().submission) return;
  for (const Hold& hold : run.definition().submission->holds) {
    const RunId id = parse_integer(hold.id).value_or(0);
    const Run* parent = id > 0 ? find(id) : nullptr;
    // An id that was guessed before it was given out must not close a cycle.
    if (parent != nullptr && parent->id() < run.id()) own_.emplace_back(parent, hold);
    if (parent == nullptr && (id < kFirstRunId || id >= kFirstFederatedId)) foreign_.push_back(hold);
  }
}

bool Holds::differ_by_task() const {
  return std::ranges::any_of(own_, [](const auto& own) { return own.second.per_task; });
}

Holds::Parent Holds::parent_for(const std::pair<const Run*, Hold>& hold, TaskId task) const {
  const int number = hold.second.per_task ? run_.array_number(task) : hold.second.task;
  return {hold.first, number > 0 ? hold.first->array_task(number) : std::nullopt};
}

std::vector<Holds::Parent> Holds::unmet(TaskId task) const {
  std::vector<Parent> parents;
  for (const auto& hold : own_) {
    const Parent parent = parent_for(hold, task);
    if (parent.run->state() == RunState::kRunning &&
        (!parent.task || is_active(parent.run->state(*parent.task))))
      parents.push_back(parent);
  }
  return parents;
}

std::optional<std::string> Holds::broken(TaskId task) const {
  if (own_.empty() || !run_.definition().submission->strict_holds) return std::nullopt;
  for (const auto& hold : own_) {
    const Parent parent = parent_for(hold, task);
    if (parent.task ? ended_badly(parent.run->state(*parent.task)) : parent.run->counts().ended_badly() > 0)
      return describe_broken_hold(hold.second.id);
  }
  return std::nullopt;
}

std::string describe_broken_hold(std::string_view parent) {
  return fmt::format("cancelled, since job {} did not succeed and holds are strict", parent);
}

}  // namespace fascicle
