#include <CLI/CLI.hpp>

#include "cli/wf/commands.h"
#include "support/error.h"
#include "support/version.h"

namespace fascicle::wf {
namespace {

constexpr const char* kRunHelp = "A run's id, or a workflow's name for its latest run";

constexpr const char* kWaitHelp = "On a cluster, stay until the run has ended, as on one machine";

struct Options {
  WorkflowOptions workflow;
  ResumeOptions resume;
  std::string run;
  std::string tasks;
  std::string name;
  bool json = false;
  bool all = false;
};

void add_limit_flags(CLI::App& command, LimitFlags& limits) {
  command
      .add_option("--max-jobs", limits.jobs,
                  "Run at most N tasks at once; on a cluster, your other runs count towards all four")
      ->type_name("N");
  command.add_option("--max-cpus", limits.cpus, "Use at most N cores at once, or a share such as 15%")
      ->type_name("N");
  command.add_option("--max-gpus", limits.gpus, "Use at most N GPUs at once, or a share")->type_name("N");
  command
      .add_option("--max-memory", limits.memory, "Use at most this much memory at once, such as 16G or 30%")
      ->type_name("SIZE");
}

void add_workflow_options(CLI::App& command, WorkflowOptions& options) {
  command.add_option("workflow", options.workflow, "A workflow file, or the name of a bundled template")
      ->required();
  command.add_option("parameters", options.arguments, "The workflow's parameters")->type_name("NAME=VALUE");
  command.add_flag("--force", options.force, "Redo tasks whose outputs are already there");
  command.add_flag("--skip-bad", options.skip_bad, "Go on without the values that fail their check");
  command
      .add_option("--backend", options.backend,
                  "local, slurm or sge (default: WF_BACKEND, the site file, or what is installed)")
      ->type_name("NAME");
  add_limit_flags(command, options.limits);
}

void add_commands(CLI::App& app, Options& options, std::function<int()>& chosen) {
  const auto add = [&](const char* name, const char* help, const std::string& example,
                       std::function<int()> body) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->footer("Example:\n  " + example)
                ->callback([&chosen, body = std::move(body)] { chosen = body; });
  };
  CLI::App& run = add("run", "Run a workflow, skipping what is finished",
                      "wf run bedpostx subjects='study/*'", [&] { return run_command(options.workflow); });
  add_workflow_options(run, options.workflow);
  run.add_flag("--wait", options.workflow.wait, kWaitHelp);

  CLI::App& plan =
      add("plan", "Check the inputs and show what 'wf run' would do", "wf plan bedpostx subjects='study/*'",
          [&] { return plan_command(options.workflow, options.json); });
  add_workflow_options(plan, options.workflow);
  plan.add_flag("--json", options.json, "Print JSON");

  CLI::App& status = add("status", "List runs, or show one run's stages and failures", "wf status bedpostx",
                         [&] { return status_command(options.run, options.all, options.json); });
  status.add_option("run", options.run, kRunHelp);
  status.add_flag("--all", options.all, "List every run; for one run, every task");
  status.add_flag("--json", options.json, "Print JSON");

  CLI::App& logs = add("logs", "Print what tasks printed", "wf logs bedpostx fit/sub-01",
                       [&] { return logs_command(options.run, options.tasks, options.all); });
  logs.add_option("run", options.run, std::string(kRunHelp) + " (default: the latest run)");
  logs.add_option("tasks", options.tasks,
                  "A task, the start of its name, or a pattern (default: those that failed, else all)");
  logs.add_flag("--all", options.all, "Every attempt, not only each task's last");

  add("cancel", "Stop a run", "wf cancel 100000007", [&] { return cancel_command(options.run); })
      .add_option("run", options.run, kRunHelp)
      ->required();

  CLI::App& resume = add("resume", "Go on with a run that failed or was stopped",
                         "wf resume 100000007 fit.memory=8G", [&] { return resume_command(options.resume); });
  resume.add_option("run", options.resume.run, std::string(kRunHelp) + " (default: the latest run)");
  resume.add_option("changes", options.resume.changes, "New cpus, gpus, memory or time for a stage")
      ->type_name("STAGE.RESOURCE=VALUE");
  resume.add_flag("--wait", options.resume.wait, kWaitHelp);
  add_limit_flags(resume, options.resume.limits);

  add("wait", "Stay until a run has ended, and exit with its outcome", "wf wait 100000007 && echo done", [&] {
    return wait_command(options.run);
  }).add_option("run", options.run, std::string(kRunHelp) + " (default: the latest run)");

  add("tick", "Submit whatever is due; needed only where jobs cannot do that themselves",
      "*/5 * * * * wf tick    (in a crontab)", tick_command);

  add("templates", "List the bundled workflows, or print one to adapt", "wf templates bedpostx > mine.yaml",
      [&] { return templates_command(options.name); })
      .add_option("name", options.name, "The template to print");
}

// CLI11 would only say that the word was not expected.
void refuse_unknown_words(CLI::App& app, const Strings& words) {
  Strings commands;
  for (const CLI::App* command : app.get_subcommands({})) commands.push_back(command->get_name());
  if (words.empty() || words[0].starts_with('-')) return;
  if (std::find(commands.begin(), commands.end(), words[0]) == commands.end()) {
    fail_usage("unknown command '{}'; {}", words[0], suggest(words[0], commands));
  }
  Strings flags;
  for (const CLI::Option* option : app.get_subcommand(words[0])->get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  for (const std::string& word : words) {
    if (word == "--") return;
    const std::string flag = word.substr(0, word.find('='));
    if (!flag.starts_with("--") || std::find(flags.begin(), flags.end(), flag) != flags.end()) continue;
    fail_usage(
        "unknown flag '{}'; {}{}", flag, suggest(flag, flags),
        words[0] == "run" || words[0] == "plan" ? " (a workflow's parameter is written name=value)" : "");
  }
}

int run_main(int argc, char** argv) {
  CLI::App app("Runs a workflow's tasks, in order and within limits.", "wf");
  app.set_version_flag("--version", fmt::format("wf (Fascicle) {}", version()));
  app.require_subcommand(0, 1);
  Options options;
  std::function<int()> chosen;
  add_commands(app, options, chosen);
  refuse_unknown_words(app, {argv + 1, argv + argc});
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    fail_usage("{}; see 'wf {}--help'", error.what(),
               app.get_subcommands().empty() ? "" : app.get_subcommands()[0]->get_name() + " ");
  }
  if (chosen) return chosen();
  std::fputs(app.help().c_str(), stderr);
  return kExitUsage;
}

}  // namespace
}  // namespace fascicle::wf

int main(int argc, char** argv) {
  return fascicle::report_errors("wf", [&] { return fascicle::wf::run_main(argc, argv); });
}
