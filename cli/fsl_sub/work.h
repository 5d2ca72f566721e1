// What a call runs: a command, the lines of a task file, or a command once for each of a range of numbers.
#pragma once

#include "cli/fsl_sub/options.h"
#include "engine/graph/definition.h"

namespace fascicle::fsl_sub {

struct Work {
  Strings words;       // if they run as they are
  std::string script;  // for the shell; with `words` or a task file, the same for people to read
  std::string task_file;
  std::optional<Reading> tasks;  // of an array
  std::string default_name;
  Strings programs;  // as far as they can be told without running anything
};

// Relative paths start from `folder`, the working folder. Throws if the work cannot run.
Work read_work(const Options& options, const Path& folder, const std::string& shell);

}  // namespace fascicle::fsl_sub
