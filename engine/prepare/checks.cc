#include "engine/prepare/checks.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>

#include "engine/runner/launch.h"
#include "support/host.h"
#include "support/terminal.h"

namespace fascicle {
namespace {

constexpr Seconds kCheckTimeout = 300;
constexpr int kMostAtOnce = 8;  // this is often a login node
constexpr std::size_t kMostLines = 10;

struct Check {
  AxisId axis;
  TaskId task;  // one that has the value
  Captured result;
};

std::vector<AxisId> axis_with_context(const Graph& graph, AxisId axis) {
  std::vector<AxisId> axes = graph.definition().axes[axis].context;
  axes.push_back(axis);
  return axes;
}

std::vector<Check> list_checks(const Graph& graph, const std::vector<bool>& needed) {
  std::vector<Check> checks;
  for (AxisId axis = 0; axis < graph.definition().axes.size(); ++axis) {
    if (graph.definition().axes[axis].check.empty()) continue;
    const std::vector<AxisId> axes = axis_with_context(graph, axis);
    std::set<Positions> seen;
    for (TaskId task = 0; task < graph.size(); ++task) {
      const Binding bound = graph.binding(task);
      if (needed[task] && bound.position(axis) && seen.insert(bound.positions_of(axes)).second)
        checks.push_back({axis, task});
    }
  }
  return checks;
}

Captured run_check(const Graph& graph, const Check& check) {
  const std::vector<AxisId> axes = axis_with_context(graph, check.axis);
  const Positions positions = graph.binding(check.task).positions_of(axes);
  const Variables variables = graph.values().variables({axes, positions});
  return capture(bash_command(graph.definition().axes[check.axis].check, variables, current_environment()),
                 kCheckTimeout);
}

std::string problem_of(const Captured& result) {
  if (result.timed_out) return "its check took more than " + format_duration(kCheckTimeout);
  const std::string said = last_lines(trim(result.err).empty() ? result.out : result.err, kMostLines);
  return said.empty() ? fmt::format("its check ended with exit status {}", result.status) : said;
}

}  // namespace

CheckResults run_checks(const Graph& graph, const std::vector<bool>& needed) {
  std::vector<Check> checks = list_checks(graph, needed);
  if (checks.empty()) return {};
  std::atomic<std::size_t> next = 0;
  const auto work = [&](ProgressLine* progress) {
    for (std::size_t i = 0; (i = next++) < checks.size();) {
      if (progress != nullptr) progress->show(fmt::format("checking inputs: {} of {}", i + 1, checks.size()));
      checks[i].result = run_check(graph, checks[i]);
    }
  };
  std::vector<std::future<void>> helpers;
  for (int i = 1; i < std::min(usable_cores(), kMostAtOnce); ++i)
    helpers.push_back(std::async(std::launch::async, work, nullptr));
  ProgressLine progress;
  work(&progress);
  for (std::future<void>& helper : helpers) helper.get();

  CheckResults results;
  for (const Check& check : checks) {
    const bool passed = check.result.succeeded();
    BadValue value = bad_value(
        graph.values(), check.axis, graph.binding(check.task),
        passed ? last_lines(check.result.out + check.result.err, kMostLines) : problem_of(check.result));
    if (!passed) {
      results.bad.push_back(std::move(value));
    } else if (!value.problem.empty()) {
      results.warnings.push_back(fmt::format("{}: {}", value.label, value.problem));
    }
  }
  return results;
}

}  // namespace fascicle
