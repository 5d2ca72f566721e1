#include "engine/prepare/output_history.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "engine/runner/outputs.h"
#include "support/error.h"

namespace fascicle {
namespace {

// The latest attempt, in any run, at a task that declared some path.
struct LastWriter {
  Time started = 0;
  bool spoiled = false;
  std::string difference;
};

std::string recipe_difference(const Variables& then, const Variables& now) {
  Strings changes;
  for (const auto& [name, value] : then) {
    const auto current = now.find(name);
    if (current == now.end() || current->second == value || name == Stage::kCommandsKey) continue;
    changes.push_back(fmt::format("{} was {}", name, shell_quote(printable(value))));
  }
  const auto commands = [](const Variables& recipe) { return recipe.at(Stage::kCommandsKey); };
  if (commands(then) != commands(now)) changes.emplace_back("the commands were different");
  return join(changes, ", ");
}

// Whether what an unsuccessful attempt left is still there, as far as we can tell.
bool still_as_left(const Attempt& attempt, const std::vector<Path>& outputs) {
  return attempt.outputs_stamp.empty() || attempt.outputs_stamp == stamp_outputs(outputs);
}

// The tasks that a run did not get to, although it made something that they wait for anew.
std::vector<TaskId> overtaken_tasks(const Run& run) {
  const Graph& graph = run.graph();
  std::vector<bool> changed(graph.group_count());
  std::vector<TaskId> overtaken;
  for (TaskId task = 0; task < graph.size(); ++task) {
    bool behind = false;
    if (!is_done(run.state(task)))
      graph.for_groups_awaited(task, [&](GroupId group) { behind = behind || changed[group]; });
    if (behind || run.state(task) == TaskState::kSucceeded)
      graph.for_groups_joined(task, [&](GroupId group) { changed[group] = true; });
    if (behind && run.attempts(task).empty()) overtaken.push_back(task);
  }
  return overtaken;
}

class History {
 public:
  History(const Graph& graph, const std::unordered_map<std::string, TaskId>& owners)
      : graph_(graph), owners_(owners) {}

  // False once older runs can change nothing.
  bool consult(const Store& store, const Run& run, std::size_t tasks_in_question) {
    const Graph& earlier = run.graph();
    std::map<TaskId, std::vector<TaskId>> heirs;
    for (TaskId task = 0; task < earlier.size(); ++task) {
      if (run.state(task) != TaskState::kSucceeded && run.attempts(task).empty()) continue;
      if (std::vector<TaskId> found = heirs_of(earlier, task); !found.empty()) heirs[task] = std::move(found);
    }
    for (const TaskId task : overtaken_tasks(run)) {
      for (const TaskId heir : heirs_of(earlier, task)) overtakers[heir].emplace(run.info.created, run.id());
    }
    for (const Attempt& attempt : heirs.empty() ? std::vector<Attempt>() : store.all_attempts(run)) {
      const auto found = heirs.find(attempt.task);
      for (const TaskId heir : found == heirs.end() ? std::vector<TaskId>() : found->second) {
        LastWriter& writer = writers[heir];
        if (attempt.started < writer.started) continue;
        const bool succeeded = attempt.outcome == Outcome::kSucceeded;
        writer = {attempt.started, !succeeded && still_as_left(attempt, earlier.outputs(attempt.task)),
                  succeeded ? recipe_difference(earlier.stage(attempt.task).recipe, graph_.stage(heir).recipe)
                            : ""};
      }
    }
    return writers.size() < tasks_in_question ||
           std::any_of(writers.begin(), writers.end(),
                       [&](const auto& entry) { return entry.second.started <= run.info.updated; });
  }

  std::map<TaskId, LastWriter> writers;
  std::map<TaskId, std::map<Time, RunId>> overtakers;

 private:
  // Our tasks that have one of the earlier task's outputs.
  std::vector<TaskId> heirs_of(const Graph& earlier, TaskId task) const {
    std::vector<TaskId> heirs;
    for (const Path& output : earlier.outputs(task)) {
      if (const auto owner = owners_.find(output); owner != owners_.end()) heirs.push_back(owner->second);
    }
    return heirs;
  }

  const Graph& graph_;
  const std::unordered_map<std::string, TaskId>& owners_;
};

}  // namespace

ExistingOutputs find_existing_outputs(const Graph& graph, const Home& home) {
  ExistingOutputs existing{std::vector<bool>(graph.size())};
  std::unordered_map<std::string, TaskId> owners;
  for (TaskId task = 0; task < graph.size(); ++task) {
    const std::vector<Path> outputs = graph.outputs(task);
    for (const Path& output : outputs) {
      const TaskId owner = owners.emplace(output, task).first->second;
      if (owner == task) continue;
      fail("{}: tasks {} and {} both have the output {}; put each axis of a stage into its 'outputs'",
           graph.definition().file, graph.name(owner), graph.name(task), printable(output.native()));
    }
    existing.complete[task] = !outputs.empty() && !first_missing(outputs);
  }
  std::erase_if(owners, [&](const auto& entry) { return !existing.complete[entry.second]; });
  if (owners.empty()) return existing;

  History history(graph, owners);
  const auto tasks = std::count(existing.complete.begin(), existing.complete.end(), true);
  for (const Store& store : home.stores()) {
    store.for_runs_with_outputs([&](const Run& run) { return history.consult(store, run, tasks); });
  }
  for (const auto& [task, runs] : history.overtakers) {
    const auto writer = history.writers.find(task);
    const auto& [created, id] = *runs.rbegin();
    if (writer != history.writers.end() && writer->second.started < created)
      existing.made_otherwise[task] = fmt::format("run {} had not yet made their inputs anew", id);
  }
  for (auto& [task, writer] : history.writers) {
    if (writer.spoiled) existing.complete[task] = false;
    if (!writer.difference.empty()) existing.made_otherwise[task] = std::move(writer.difference);
  }
  return existing;
}

void refuse_shared_outputs(const Run& run, const Run& other) {
  if (other.id() == run.id() || other.state() != RunState::kRunning) return;
  std::unordered_set<std::string> taken;
  for (TaskId task = 0; task < other.graph().size(); ++task) {
    if (!is_active(other.state(task))) continue;
    for (const Path& output : other.graph().outputs(task)) taken.insert(output);
  }
  for (TaskId task = 0; !taken.empty() && task < run.graph().size(); ++task) {
    if (!is_active(run.state(task))) continue;
    for (const Path& output : run.graph().outputs(task)) {
      if (!taken.contains(output)) continue;
      fail("run {0} is still making {1}; let it finish, or stop it with 'wf cancel {0}'", other.id(),
           printable(output.native()));
    }
  }
}

}  // namespace fascicle
