// What a task's process is: its command, variables and logs. The same on every back end.
#pragma once

#include <string>
#include <vector>

#include "engine/state/run.h"
#include "engine/store/store.h"
#include "support/process.h"

namespace fascicle {

struct Launch {
  Attempt attempt;
  Command command;
  Path log;
  std::vector<Path> outputs;
};

// `environment` is the submitter's.
Launch prepare_launch(const Run& run, const Store& store, Attempt attempt, const Variables& environment);

// Plain bash, stopping at the first error. The variables are added to the environment, and our programs to
// its PATH.
Command bash_command(const std::string& script, const Variables& variables, Variables environment);

// Standard output and error together. A task that printed nothing has no log.
Path log_path(const Store& store, RunId run, const Attempt& attempt);

// Every process of an attempt has this variable, by which one that outlived its driver is found.
inline constexpr const char* kAttemptMarker = "WF_ATTEMPT_TOKEN";
std::string attempt_token(const Attempt& attempt);

}  // namespace fascicle
