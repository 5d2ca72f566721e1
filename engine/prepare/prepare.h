// Everything between a resolved workflow and a run that can start. It changes no file.
#pragma once

#include <vector>

#include "engine/store/home.h"
#include "engine/workflow/resolve.h"

namespace fascicle {

struct Prepared {
  Run run;                    // without an id; its tasks are waiting or skipped
  std::vector<BadValue> bad;  // already left out of the run
  Strings notes;
};

// With `force`, existing outputs count for nothing.
Prepared prepare_run(Resolved resolved, const Home& home, bool force);

}  // namespace fascicle
