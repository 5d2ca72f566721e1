// The subcommands of `wf`. Each returns its exit status.
#pragma once

#include <string>

#include "engine/resources.h"
#include "support/text.h"

namespace fascicle::wf {

// As typed; empty where the flag was not given.
struct LimitFlags {
  std::string jobs;
  std::string cpus;
  std::string gpus;
  std::string memory;

  Capacity laid_over(Capacity limits) const;
};

struct WorkflowOptions {
  std::string workflow;
  Strings arguments;  // name=value
  std::string backend;
  LimitFlags limits;
  bool force = false;
  bool skip_bad = false;
};

// `run` is an id, a workflow's name for its latest run, or empty for the latest of all.
int run_command(const WorkflowOptions& options);
int plan_command(const WorkflowOptions& options, bool json);
int status_command(const std::string& run, bool all, bool json);
int logs_command(const std::string& run, const std::string& tasks, bool all);
int cancel_command(const std::string& run);
int resume_command(const std::string& run, const LimitFlags& limits);
int templates_command(const std::string& name);

}  // namespace fascicle::wf
