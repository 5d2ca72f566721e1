#pragma once

#include "engine/state/run.h"

namespace fascicle {

// Kills what still runs of the open attempts of a run whose driver has died, and waits until it is gone.
void kill_leftovers(const Run& run);

}  // namespace fascicle
