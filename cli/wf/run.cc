#include "cli/wf/console.h"
#include "cli/wf/plan.h"
#include "cli/wf/table_output.h"
#include "engine/prepare/output_history.h"

namespace fascicle::wf {

int run_command(const WorkflowOptions& options) {
  const Home home = Home::of_user();
  Plan plan = make_plan(options, home);
  report_bad_values(plan, options.skip_bad);
  for (const std::string& note : plan.prepared.notes) say("note: " + note);
  Run& run = plan.prepared.run;
  if (run.counts().active() == 0) {
    say(fmt::format("nothing to do: the outputs of {} are all there; --force makes them again",
                    run.definition().name));
    return 0;
  }

  run.info.id = home.new_run_id();
  run.info.created = run.info.updated = wall_time();
  const Store store = home.store(plan.backend->store_name());
  Console console(store, plan.backend->description(run.info.limits));
  const auto admit = [&](State& state) -> Run& {
    for (const auto& [id, other] : state.runs) refuse_shared_outputs(run, other);
    return state.runs.try_emplace(run.id(), run).first->second;
  };
  return plan.backend->run(store, admit, console);
}

}  // namespace fascicle::wf
