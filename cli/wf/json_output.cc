#include "cli/wf/json_output.h"

#include <nlohmann/json.hpp>

#include "cli/wf/table_output.h"
#include "engine/runner/launch.h"

namespace fascicle::wf {
namespace {

using Json = nlohmann::json;

void print(const Json& json) { say(json.dump(2, ' ', false, Json::error_handler_t::replace)); }

template <typename Number>
Json null_if_zero(Number number) {
  return number == 0 ? Json() : Json(number);
}

Json to_json(const TaskCounts& counts) {
  Json json = {{"total", counts.total()}};
  for (std::size_t i = 0; i < kTaskStateNames.size(); ++i)
    json[std::string(kTaskStateNames[i])] = counts[static_cast<TaskState>(i)];
  return json;
}

Json to_json(const Resources& resources) {
  return {{"cpus", resources.cpus},
          {"gpus", resources.gpus},
          {"memory_bytes", null_if_zero(resources.memory)},
          {"time_seconds", null_if_zero(resources.time)}};
}

Json to_json(const RunSummary& run, const std::string& store) {
  return {{"id", run.id},           {"job_id", null_if_zero(run.job_id)},
          {"name", run.name},       {"state", state_name(run.state)},
          {"store", store},         {"created", run.created},
          {"updated", run.updated}, {"counts", to_json(run.counts)}};
}

Json to_json(const Attempt& attempt, const FoundRun& found) {
  const Path log = log_path(found.store, found.run.id(), attempt);
  std::error_code ignored;
  return {{"number", attempt.number},
          {"outcome", outcome_name(attempt.outcome)},
          {"ending", describe_ending(attempt)},
          {"exit_status", attempt.exit_status < 0 ? Json() : Json(attempt.exit_status)},
          {"started", attempt.started},
          {"ended", null_if_zero(attempt.ended)},
          {"cpu_seconds", attempt.cpu_seconds},
          {"peak_memory_bytes", attempt.peak_memory},
          {"resources", to_json(attempt.granted)},
          {"host", attempt.host},
          {"job_id", attempt.job_id.empty() ? Json() : Json(attempt.job_id)},
          {"array_element", null_if_zero(attempt.element)},
          {"log", std::filesystem::exists(log, ignored) ? Json(log.native()) : Json()}};
}

Json stages_of(const Run& run) {
  Json stages = Json::array();
  const Definition& definition = run.definition();
  for (StageId id = 0; id < definition.stages.size(); ++id) {
    const Stage& stage = definition.stages[id];
    Strings after;
    for (const StageId parent : stage.after) after.push_back(definition.stages[parent].name);
    stages.push_back({{"name", stage.name},
                      {"after", after},
                      {"resources", to_json(stage.resources)},
                      {"counts", to_json(run.counts(id))}});
  }
  return stages;
}

// All of them, or those that failed.
Json tasks_of(const FoundRun& found, bool all) {
  const Run& run = found.run;
  std::map<TaskId, std::vector<Attempt>> archived;
  for (Attempt& attempt : all ? found.store.all_attempts(run) : std::vector<Attempt>())
    archived[attempt.task].push_back(std::move(attempt));
  Json tasks = Json::array();
  for (TaskId task = 0; task < run.graph().size(); ++task) {
    if (all ? run.state(task) == TaskState::kExpanded : run.state(task) != TaskState::kFailed) continue;
    Json attempts = Json::array();
    for (const Attempt& attempt : all ? archived[task] : run.attempts(task))
      attempts.push_back(to_json(attempt, found));
    tasks.push_back({{"name", run.graph().name(task)},
                     {"stage", run.graph().stage(task).name},
                     {"state", state_name(run.state(task))},
                     {"attempts", std::move(attempts)}});
  }
  return tasks;
}

}  // namespace

void print_plan_json(const Plan& plan) {
  const Run& run = plan.prepared.run;
  Json bad = Json::array();
  for (const BadValue& value : plan.prepared.bad) {
    bad.push_back({{"axis", run.definition().axes[value.axis].name},
                   {"value", value.label},
                   {"problem", value.problem}});
  }
  print({{"name", run.definition().name},
         {"backend", plan.backend->name()},
         {"variables", run.definition().variables},
         {"counts", to_json(run.counts())},
         {"stages", stages_of(run)},
         {"bad", bad},
         {"notes", plan.prepared.notes}});
}

void print_runs_json(const std::vector<ListedRun>& runs) {
  Json all = Json::array();
  for (const ListedRun& run : runs) all.push_back(to_json(run.summary, run.store));
  print({{"runs", all}});
}

void print_run_json(const FoundRun& found, bool with_tasks) {
  Json json = to_json(found.run.summary(), found.store.name());
  json["variables"] = found.run.definition().variables;
  json["stages"] = stages_of(found.run);
  json["failures"] = tasks_of(found, false);
  if (with_tasks) json["tasks"] = tasks_of(found, true);
  print(json);
}

}  // namespace fascicle::wf
