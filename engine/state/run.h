// A run in memory: its graph, and the state of each task. It does no input or output.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/graph/graph.h"
#include "engine/state/attempt.h"
#include "engine/state/task_state.h"
#include "support/process.h"

namespace fascicle {

using RunId = std::int64_t;

enum class RunState { kRunning, kSucceeded, kFailed, kCancelled, kInterrupted };

std::string_view state_name(RunState state);

struct RunInfo {
  RunId id = 0;
  Time created = 0;
  Time updated = 0;
  bool interrupted = false;  // nothing carries it on until `wf resume`
  Capacity limits;           // those that the user set for this run
  ProcessIdentity driver;    // on the local back end
};

// A run as it is stored.
struct RunData {
  RunInfo info;
  Definition definition;
  std::vector<TaskState> states;
  std::vector<Attempt> attempts;
};

// What a list of runs shows; it can be had without building the graph.
struct RunSummary {
  RunId id = 0;
  std::string name;
  RunState state = RunState::kRunning;
  Time created = 0;
  Time updated = 0;
  TaskCounts counts;
};

RunState run_state(const TaskCounts& counts, bool interrupted);

class Run {
 public:
  // A task's priority, then its number. Lower goes first, which finishes a subject before starting the next.
  using Rank = std::pair<std::uint32_t, TaskId>;

  explicit Run(RunData data);
  Run(RunInfo run_info, Graph graph, std::vector<TaskState> states);

  RunInfo info;

  RunId id() const { return info.id; }
  const Graph& graph() const { return graph_; }
  const Definition& definition() const { return graph_.definition(); }
  RunState state() const { return run_state(counts_, info.interrupted); }
  RunSummary summary() const;

  TaskState state(TaskId task) const { return states_[task]; }
  const std::vector<TaskState>& states() const { return states_; }
  const TaskCounts& counts() const { return counts_; }
  const TaskCounts& counts(StageId stage) const { return stage_counts_[stage]; }

  bool parents_done(TaskId task) const;
  Rank rank(TaskId task) const;
  // The waiting tasks whose parents are all done.
  const std::set<Rank>& ready(StageId stage) const { return ready_[stage]; }
  // The same for placeholders, whose axes are due to be read.
  const std::set<Rank>& ready_placeholders() const { return ready_.back(); }

  // Oldest first. Those of a task that succeeded may have left for an archive.
  const std::vector<Attempt>& attempts(TaskId task) const;
  const std::map<TaskId, std::vector<Attempt>>& attempts() const { return attempts_; }
  int next_attempt(TaskId task) const {
    return attempts(task).empty() ? 1 : attempts(task).back().number + 1;
  }
  // What the next attempt asks for: more than the last, if that ran out.
  Resources request(TaskId task) const;

  // Both may be repeated, and attempts may come in any order.
  void record(const Attempt& attempt);
  void add_reading(Reading reading);

  // Each ends the attempts that are still open.
  void interrupt(Time now);
  void cancel(Time now);
  // Gives whatever failed, was blocked or was cancelled a fresh start.
  void resume(Time now);

  // Removes and returns the attempts of tasks that succeeded, which no decision needs again.
  std::vector<Attempt> take_settled_attempts();

 private:
  struct Group {
    std::uint32_t unfinished = 0;
    bool doomed = false;
  };

  void build_indexes();
  void index(TaskId task);
  void refresh(TaskId task);
  void set_state(TaskId task, TaskState state);
  void block_descendants(TaskId task);
  void end_open_attempts(Outcome outcome, Time now);
  TaskState state_after_attempts(TaskId task) const;

  Graph graph_;
  std::vector<TaskState> states_;
  std::map<TaskId, std::vector<Attempt>> attempts_;

  // All of these follow from the above.
  TaskCounts counts_;
  std::vector<TaskCounts> stage_counts_;
  std::vector<Group> groups_;
  std::vector<std::set<Rank>> ready_;  // for each stage, then for placeholders
  std::optional<AxisId> leading_axis_;
};

}  // namespace fascicle
