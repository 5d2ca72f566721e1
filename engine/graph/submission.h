// What an `fsl_sub` call adds to the definition of its one-stage run.
#pragma once

#include <string>
#include <vector>

#include "support/environment.h"
#include "support/text.h"

namespace fascicle {

struct Hold {
  std::string id;         // as fsl_sub printed it, or any job of the scheduler's
  int task = 0;           // above zero, only that task of an array
  bool per_task = false;  // each task waits for the parent's task of the same number
};

// An array has one range axis, whose values are the task numbers.
struct Submission {
  // What runs: these words as they are; else the task's line of this file, read when it starts; else the
  // stage's command.
  Strings words;
  std::string task_file;
  std::string shell = "bash";

  // Absolute, or /dev/null; empty where a local task writes to fsl_sub's own streams.
  std::string log_folder;
  int array_limit = 0;  // the most tasks at once

  Strings thread_variables;  // set to the number of cores
  Variables exported;        // set over the submitter's; as secret as those
  // Those of the submitter's that stay behind. If there are any, a login shell sets the task up instead.
  Strings withheld;

  std::vector<Hold> holds;
  bool strict_holds = false;  // a parent that does not succeed cancels this

  bool nested = false;  // called from inside a job, and so run in place
};

}  // namespace fascicle
