// The subcommands of `wf`. Each returns its exit status.
#pragma once

#include <string>

#include "engine/backend.h"
#include "support/text.h"

namespace fascicle::wf {

// As typed; empty where the flag was not given.
struct LimitFlags {
  std::string jobs;
  std::string cpus;
  std::string gpus;
  std::string memory;

  // A share such as 15% is of the back end's size.
  Capacity laid_over(Capacity limits, Backend& backend) const;
};

struct WorkflowOptions {
  std::string workflow;
  Strings arguments;  // name=value
  std::string backend;
  LimitFlags limits;
  bool force = false;
  bool skip_bad = false;
  bool wait = false;
};

struct ResumeOptions {
  std::string run;
  Strings changes;  // stage.resource=value
  LimitFlags limits;
  bool wait = false;
};

// `word` is an id, a workflow's name for its latest run, or empty for the latest of all.
int run_command(const WorkflowOptions& options);
int plan_command(const WorkflowOptions& options, bool json);
int status_command(const std::string& word, bool all, bool json);
int logs_command(const std::string& word, const std::string& pattern, bool all);
int cancel_command(const std::string& word);
int resume_command(const ResumeOptions& options);
int wait_command(const std::string& word);
int tick_command();
int templates_command(const std::string& name);

// Hands the run to the back end. On a cluster, this prints its id and leaves, unless it is to `wait`.
int start_run(const Store& store, Backend& backend, const Capacity& limits,
              const std::function<Run&(State&)>& admit, const Strings& notes, bool wait);

// Stays until the run has ended. `backend` is null for a run of another host's or cluster's.
int follow_run(const Store& store, Backend* backend, Run run, Observer& observer);

}  // namespace fascicle::wf
