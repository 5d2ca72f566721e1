#include "engine/runner/launch.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/host.h"

namespace fascicle {
namespace {

constexpr std::array kThreadVariables = {"WF_CPUS",          "OMP_NUM_THREADS",
                                         "MKL_NUM_THREADS",  "OPENBLAS_NUM_THREADS",
                                         "GOTO_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
                                         "MRTRIX_NTHREADS"};

}  // namespace

Command bash_command(const std::string& script, const Variables& variables, Variables environment) {
  for (const auto& [name, value] : variables) environment[name] = value;
  // Last, so that nothing which the user put there is shadowed.
  static const std::string kOurPrograms = install_prefix() / "bin";
  std::string& path = environment.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin").first->second;
  const auto folders = split(path, ':');
  if (std::find(folders.begin(), folders.end(), kOurPrograms) == folders.end()) path += ":" + kOurPrograms;
  return {{"bash", "--norc", "-euo", "pipefail", "-c", "--", script}, std::move(environment)};
}

Launch prepare_launch(const Run& run, const Store& store, Attempt attempt, const Variables& environment) {
  const Graph& graph = run.graph();
  Variables variables = graph.variables(attempt.task);
  for (const char* name : kThreadVariables) variables[name] = std::to_string(attempt.granted.cpus);
  variables["WF_RUN"] = std::to_string(run.id());
  variables["WF_TASK"] = graph.name(attempt.task);
  variables["WF_ATTEMPT"] = std::to_string(attempt.number);
  variables[kAttemptMarker] = attempt_token(attempt);
  Launch launch{{},
                bash_command(graph.stage(attempt.task).command, variables, environment),
                log_path(store, run.id(), attempt),
                graph.outputs(attempt.task)};
  launch.attempt = std::move(attempt);
  return launch;
}

Path log_path(const Store& store, RunId run, const Attempt& attempt) {
  return store.log_folder(run) / fmt::format("{}.{}.log", attempt.task, attempt.number);
}

std::string attempt_token(const Attempt& attempt) { return fmt::format("{}.{}", attempt.job, attempt.task); }

}  // namespace fascicle
