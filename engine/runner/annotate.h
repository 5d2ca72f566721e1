#pragma once

#include "engine/state/run.h"
#include "engine/store/store.h"

namespace fascicle {

// Brings the `.e` log of an fsl_sub task in line with an ending that `run` has recorded. FSL's monitors take
// any text there for failure: so that of an attempt which is tried again moves to the state folder, and a
// task that was killed without a word gets one line. Never throws.
void annotate_error_log(const Run& run, const Store& store, const Attempt& attempt);

}  // namespace fascicle
