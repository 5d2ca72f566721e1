// What a task's process is: its command, variables and logs. The same on every back end.
#pragma once

#include <string>
#include <vector>

#include "engine/runner/job_variables.h"
#include "engine/state/run.h"
#include "engine/store/store.h"
#include "support/process.h"

namespace fascicle {

struct Launch {
  Attempt attempt;
  Command command;
  Path log;
  Path error_log;  // fsl_sub's second log; with it both are kept even if they stay empty
  int input = -1;  // a descriptor, or -1 for /dev/null
  std::vector<Path> outputs;
  std::string problem;  // why it cannot start
};

// What the place where a task runs adds to it.
struct Setting {
  Variables environment;  // the submitter's, and on a cluster the scheduler's own variables
  JobVariables names;
  Strings mpi_launcher;  // for a stage with ranks
};

Launch prepare_launch(const Run& run, const Store& store, Attempt attempt, const Setting& setting);

// Plain bash, stopping at the first error. The variables are added to the environment, and our programs to
// its PATH.
Command bash_command(const std::string& script, const Variables& variables, Variables environment);

// Standard output and error together. A task that printed nothing has no log.
Path log_path(const Store& store, RunId run, const Attempt& attempt);

// Every process of an attempt has this variable, by which one that outlived its driver is found.
inline constexpr const char* kAttemptMarker = "WF_ATTEMPT_TOKEN";
std::string attempt_token(const Attempt& attempt);

}  // namespace fascicle
