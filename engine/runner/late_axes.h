#pragma once

#include <vector>

#include "engine/state/state.h"

namespace fascicle {

// Reads every late axis whose first stage has become ready, and updates the run. A placeholder whose axis
// cannot be read fails. Returns the records of what changed.
std::vector<Record> read_due_axes(Run& run, Time now);

}  // namespace fascicle
