// What the holds of an fsl_sub run mean in a given state. Pure.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/state/run.h"

namespace fascicle {

// By either kind of id; null if the run is not known.
using RunFinder = std::function<const Run*(RunId)>;

class Holds {
 public:
  struct Parent {
    const Run* run;
    std::optional<TaskId> task;  // else all of it
  };

  // A workflow's run has none.
  Holds(const Run& run, const RunFinder& find);

  // Those on jobs that are not ours, or not known any more. Only the scheduler can judge them.
  const std::vector<Hold>& foreign() const { return foreign_; }
  bool differ_by_task() const;

  // The runs of ours, or their tasks, that have not ended.
  std::vector<Parent> unmet(TaskId task) const;
  // Under strict holds, why the task must not run.
  std::optional<std::string> broken(TaskId task) const;

 private:
  Parent parent_for(const std::pair<const Run*, Hold>& hold, TaskId task) const;

  const Run& run_;
  std::vector<std::pair<const Run*, Hold>> own_;
  std::vector<Hold> foreign_;
};

std::string describe_broken_hold(std::string_view parent);

}  // namespace fascicle
