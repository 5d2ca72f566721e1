// The graph, the rule of what is needed and the packing, each against a plain model on random workflows.
#include "engine/graph/graph.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "engine/graph/needed.h"
#include "engine/planner/packing.h"
#include "tests/engine/example.h"

namespace fascicle {
namespace {

using Tasks = std::set<TaskId>;
constexpr int kSeeds = 60;

// Axes: two plain ones, one that depends on another, and three that are read late, one of them nested.
Definition random_definition(std::mt19937& random) {
  std::string text = R"(
axes:
  a: {range: [1, 2]}
  b: {list: [x, y]}
  c: {range: [1, $a]}
  d: {lines: $a}
  e: {lines: $a$d}
  f: {lines: f}
stages:
)";
  for (int stage = 0; stage < 5; ++stage) {
    std::set<std::string> axes;
    for (int i = static_cast<int>(random() % 3); i > 0; --i) {
      const Strings with_context = {"a", "b", "a c", "a d", "a d e", "f"};
      for (const auto axis : split_words(with_context[random() % with_context.size()])) axes.emplace(axis);
    }
    Strings each(axes.begin(), axes.end()), after;
    std::shuffle(each.begin(), each.end(), random);
    for (int parent = 0; parent < stage; ++parent) {
      if (random() % 2 == 0) after.push_back(fmt::format("s{}", parent));
    }
    const Strings outputs = {"", "out"}, resources = {"", "cpus: 2", "cpus: 9", "memory: 3G", "gpus: 1"};
    text +=
        fmt::format("  s{}: {{run: x, each: [{}], after: [{}], ", stage, join(each, ", "), join(after, ", "));
    text += fmt::format("outputs: [{}], ", outputs[random() % outputs.size()]);
    text += fmt::format("resources: {{{}}}}}\n", resources[random() % resources.size()]);
  }
  return define(text);
}

Reading random_reading(const Graph& graph, TaskId placeholder, std::mt19937& random) {
  const AxisId axis = graph.next_axis(placeholder);
  Reading reading{
      axis, graph.binding(placeholder).positions_of(graph.definition().axes[axis].context), {"p", "q"}};
  reading.values.resize(1 + random() % 2);
  return reading;
}

// False if all have been read.
bool read_a_late_axis(Graph& graph, std::mt19937& random) {
  std::vector<TaskId> unread;
  for (TaskId task = 0; task < graph.size(); ++task) {
    if (graph.is_placeholder(task) && !graph.is_expanded(task)) unread.push_back(task);
  }
  if (!unread.empty()) graph.add_reading(random_reading(graph, unread[random() % unread.size()], random));
  return !unread.empty();
}

// The language's rule, by comparing every pair.
std::vector<Tasks> plain_parents(const Graph& graph) {
  std::vector<Tasks> parents(graph.size());
  for (TaskId child = 0; child < graph.size(); ++child) {
    const std::vector<StageId>& after = graph.stage(child).after;
    for (TaskId parent = 0; parent < graph.size(); ++parent) {
      if (std::count(after.begin(), after.end(), graph.stage_id(parent)) == 0) continue;
      const Binding ours = graph.binding(child), theirs = graph.binding(parent);
      const auto agree = [&](AxisId axis) {
        return !theirs.position(axis) || theirs.position(axis) == ours.position(axis);
      };
      if (!graph.is_expanded(child) && !graph.is_expanded(parent) && std::ranges::all_of(ours.axes, agree))
        parents[child].insert(parent);
    }
  }
  return parents;
}

std::vector<Tasks> parents_by_groups(const Graph& graph) {
  std::vector<Tasks> parents(graph.size());
  for (TaskId child = 0; child < graph.size(); ++child) {
    graph.for_groups_awaited(child, [&](GroupId group) {
      graph.for_members(group, [&](TaskId parent) {
        if (!graph.is_expanded(child) && !graph.is_expanded(parent)) parents[child].insert(parent);
      });
    });
  }
  return parents;
}

std::vector<bool> plain_needed(const Graph& graph, const std::vector<bool>& has_outputs) {
  const std::vector<Tasks> parents = plain_parents(graph);
  std::vector<bool> needed(graph.size()), before;
  while (std::exchange(before, needed) != needed) {
    for (TaskId task = 0; task < graph.size(); ++task) {
      bool awaited = false, wanted = false, stale = false;
      for (TaskId other = 0; other < graph.size(); ++other) {
        awaited = awaited || parents[other].contains(task);
        wanted = wanted || (parents[other].contains(task) && needed[other]);
        stale = stale || (parents[task].contains(other) && needed[other]);
      }
      const bool missing = graph.is_placeholder(task) || !has_outputs[task];
      needed[task] = !graph.is_expanded(task) &&
                     (stale || (graph.stage(task).outputs.empty() ? wanted || !awaited : missing));
    }
  }
  return needed;
}

TEST(Graph, GroupsGiveTheParentsThatComparingEveryPairDoes) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    Graph graph(random_definition(random));
    do {
      ASSERT_EQ(parents_by_groups(graph), plain_parents(graph)) << "seed " << seed;
    } while (read_a_late_axis(graph, random));
  }
}

TEST(Graph, TheDefinitionAloneFixesEachTasksNumber) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    Graph graph(random_definition(random));
    while (read_a_late_axis(graph, random)) continue;
    const Graph rebuilt(graph.definition());
    ASSERT_EQ(rebuilt.size(), graph.size());
    std::set<std::string> names;
    for (TaskId task = 0; task < graph.size(); ++task) {
      ASSERT_EQ(rebuilt.name(task), graph.name(task)) << "seed " << seed;
      ASSERT_TRUE(names.insert(graph.name(task)).second) << graph.name(task);
    }
  }
}

TEST(Graph, ManyToManyCostsOneLinkATask) {
  const Graph graph(define(R"(
axes: {n: {range: [1, 300]}, m: {range: [1, 200]}}
stages: {first: {each: n, run: x}, second: {each: m, after: first, run: x}}
)"));
  int links = 0;
  for (TaskId task = 0; task < graph.size(); ++task) {
    graph.for_groups_joined(task, [&](GroupId) { ++links; });
    graph.for_groups_awaited(task, [&](GroupId) { ++links; });
  }
  EXPECT_EQ(links, 500);
}

TEST(Needed, FollowsTheRuleAsWritten) {
  for (int seed = 0; seed < 3 * kSeeds; ++seed) {
    std::mt19937 random(seed);
    Graph graph(random_definition(random));
    while (random() % 8 != 0 && read_a_late_axis(graph, random)) continue;
    std::vector<bool> has_outputs(graph.size());
    std::generate(has_outputs.begin(), has_outputs.end(), [&] { return random() % 6 != 0; });
    ASSERT_EQ(find_needed(graph, [&](TaskId task) -> bool { return has_outputs[task]; }),
              plain_needed(graph, has_outputs))
        << "seed " << seed;
  }
}

Run waiting_run(Graph graph) {
  std::vector<TaskState> states(graph.size(), TaskState::kWaiting);
  return {{}, std::move(graph), std::move(states)};
}

TEST(Packing, RunsEveryTaskAfterItsParentsAndWithinTheMachine) {
  const Capacity machine{.tasks = 3, .cpus = 4, .gpus = 1, .memory = 4 * kGibibyte};
  for (int seed = 0; seed < kSeeds; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    fascicle::Run run = waiting_run(Graph(random_definition(random)));
    Capacity free = machine;
    std::vector<Start> running;
    while (run.counts().active() > 0) {
      while (!run.ready_placeholders().empty())
        run.add_reading(random_reading(run.graph(), run.ready_placeholders().begin()->second, random));
      const std::vector<Tasks> parents = plain_parents(run.graph());
      for (const Start& start : plan_starts(run, machine, free)) {
        ASSERT_TRUE(free.holds(start.resources) && run.state(start.task) == TaskState::kWaiting);
        for (const TaskId parent : parents[start.task]) ASSERT_TRUE(is_done(run.state(parent)));
        free.take(start.resources);
        run.record({.task = start.task});
        running.push_back(start);
      }
      ASSERT_FALSE(running.empty());
      std::swap(running[random() % running.size()], running.back());
      run.record({.task = running.back().task, .outcome = Outcome::kSucceeded});
      free.give_back(running.back().resources);
      running.pop_back();
    }
  }
}

TEST(Packing, SmallTasksFillGapsButDoNotKeepAGpuIdle) {
  const fascicle::Run run = waiting_run(Graph(define(R"(
axes: {n: {range: [1, 2]}}
stages:
  small: {each: n, run: x}
  large: {each: n, run: x, resources: {cpus: 3, gpus: 1}}
)")));
  const auto started = [&](const Capacity& free) {
    Strings names;
    for (const Start& start : plan_starts(run, {.cpus = 4, .gpus = 1}, free))
      names.push_back(run.graph().name(start.task));
    return join(names, " ");
  };
  EXPECT_EQ(started({.cpus = 4, .gpus = 1}), "large/1 small/1");
  EXPECT_EQ(started({.cpus = 2, .gpus = 0}), "small/1 small/2");
  EXPECT_EQ(started({.cpus = 2, .gpus = 1}), "");
}

}  // namespace
}  // namespace fascicle
