// The GPUs of this machine, found without loading CUDA.
#pragma once

#include "support/text.h"

namespace fascicle {

// The names that CUDA_VISIBLE_DEVICES takes: its own entries if it is set, else those of every card.
Strings visible_gpus();

// How many of them can run this build's kernels.
int count_usable_gpus();

}  // namespace fascicle
