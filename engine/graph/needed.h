// What must run, worked out backwards from the outputs.
#pragma once

#include <functional>
#include <vector>

#include "engine/graph/graph.h"

namespace fascicle {

// A task is needed if its outputs are missing; if it declares none and a needed task, or nothing, waits
// for it; or if something that it waits for is needed. `has_outputs` is asked about tasks that declare some.
// The outputs of an unread placeholder count as missing.
std::vector<bool> find_needed(const Graph& graph, const std::function<bool(TaskId)>& has_outputs);

// For each group, whether one of its members is needed.
std::vector<bool> groups_with_needed_members(const Graph& graph, const std::vector<bool>& needed);

}  // namespace fascicle
