#include "engine/graph/needed.h"

namespace fascicle {

std::vector<bool> find_needed(const Graph& graph, const std::function<bool(TaskId)>& has_outputs) {
  std::vector<bool> needed(graph.size());
  std::vector<TaskId> unvisited;
  const auto need = [&](TaskId task) {
    if (needed[task] || graph.is_expanded(task)) return;
    needed[task] = true;
    unvisited.push_back(task);
  };

  std::vector<bool> awaited(graph.group_count());
  for (TaskId task = 0; task < graph.size(); ++task) {
    if (!graph.is_expanded(task))
      graph.for_groups_awaited(task, [&](GroupId group) { awaited[group] = true; });
  }
  for (TaskId task = 0; task < graph.size(); ++task) {
    if (graph.stage(task).outputs.empty()) {
      bool has_dependants = false;
      graph.for_groups_joined(task,
                              [&](GroupId group) { has_dependants = has_dependants || awaited[group]; });
      if (!has_dependants) need(task);
    } else if (graph.is_placeholder(task) || !has_outputs(task)) {
      need(task);
    }
  }

  // Each group is crossed at most once in each direction.
  std::vector<bool> crossed_down(graph.group_count()), crossed_up(graph.group_count());
  while (!unvisited.empty()) {
    const TaskId task = unvisited.back();
    unvisited.pop_back();
    graph.for_groups_joined(task, [&](GroupId group) {
      if (crossed_down[group]) return;
      crossed_down[group] = true;
      graph.for_waiters(group, need);
    });
    graph.for_groups_awaited(task, [&](GroupId group) {
      if (crossed_up[group]) return;
      crossed_up[group] = true;
      graph.for_members(group, [&](TaskId parent) {
        if (graph.stage(parent).outputs.empty()) need(parent);
      });
    });
  }
  return needed;
}

std::vector<bool> groups_with_needed_members(const Graph& graph, const std::vector<bool>& needed) {
  std::vector<bool> groups(graph.group_count());
  for (TaskId task = 0; task < graph.size(); ++task) {
    if (needed[task]) graph.for_groups_joined(task, [&](GroupId group) { groups[group] = true; });
  }
  return groups;
}

}  // namespace fascicle
