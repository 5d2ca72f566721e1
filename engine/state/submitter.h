#pragma once

#include <string>

#include "support/environment.h"

namespace fascicle {

// What a task on a cluster inherits from the command that submitted it. Secret: it is shown nowhere, and
// leaves the store once no task can need it.
struct Submitter {
  Variables environment;
  int umask = 022;
  std::int64_t group = -1;

  static Submitter of_this_process();
};

}  // namespace fascicle
