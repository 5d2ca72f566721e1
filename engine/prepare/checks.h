// Runs each axis's `check` on the values that have work to do, before any is queued.
#pragma once

#include <vector>

#include "engine/graph/graph.h"
#include "engine/workflow/resolve.h"

namespace fascicle {

struct CheckResults {
  std::vector<BadValue> bad;
  Strings warnings;  // what checks printed although they passed
};

CheckResults run_checks(const Graph& graph, const std::vector<bool>& needed);

}  // namespace fascicle
