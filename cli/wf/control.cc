// `wf cancel` and `wf resume`.
#include "cli/wf/commands.h"
#include "cli/wf/console.h"
#include "cli/wf/find_run.h"
#include "cli/wf/table_output.h"
#include "engine/document.h"
#include "engine/prepare/output_history.h"
#include "support/error.h"

namespace fascicle::wf {
namespace {

bool file_has_changed(const Definition& definition) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(definition.file, ignored) &&
         digest(read_text_file(definition.file, kAnySize)) != definition.file_digest;
}

}  // namespace

int cancel_command(const std::string& word) {
  const FoundRun found = find_run(Home::of_user(), word);
  const RunId id = found.run.id();
  if (found.run.counts().active() == 0) {
    say(fmt::format("run {} has already ended: {}", id, state_name(found.run.state())));
    return 0;
  }
  found.own_backend("cancel").cancel(found.store, id);
  const Run after = found.store.find(id).value();
  say(fmt::format("run {} {}: {}", id, state_name(after.state()), describe(after.counts())));
  return 0;
}

int resume_command(const std::string& word, const LimitFlags& limits) {
  FoundRun found = find_run(Home::of_user(), word);
  const RunId id = found.run.id();
  if (found.run.state() == RunState::kSucceeded) {
    say(fmt::format("nothing to do: run {} succeeded", id));
    return 0;
  }
  Backend& backend = found.own_backend("resume");
  found.run.info.limits = limits.laid_over(found.run.info.limits);
  for (const std::string& note : backend.check(found.run)) say("note: " + note);
  if (file_has_changed(found.run.definition())) {
    say(fmt::format("note: {} has changed, and this run keeps its old form; 'wf run' takes the new",
                    found.run.definition().file));
  }

  Console console(found.store, backend.description(found.run.info.limits));
  const auto admit = [&](State& state) -> Run& {
    Run& run = found.store.revive(state, id);
    if (run.state() == RunState::kRunning)
      fail("run {0} is still running; 'wf status {0}' shows how far it is", id);
    if (run.state() == RunState::kSucceeded) fail("run {} has just succeeded", id);
    run.resume(wall_time());
    run.info.limits = found.run.info.limits;
    for (const auto& [other_id, other] : state.runs) refuse_shared_outputs(run, other);
    return run;
  };
  return backend.run(found.store, admit, console);
}

}  // namespace fascicle::wf
