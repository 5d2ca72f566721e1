// bvals and bvecs: read as people save them, and checked for mistakes that would spoil a fit unnoticed.
#pragma once

#include <vector>

#include "gpu/xfibres/sampler/sampler.h"
#include "support/files.h"
#include "support/text.h"

namespace fascicle::xfibres {

inline constexpr int kMinVolumes = 7;  // a tensor and S0, from which every fit starts
inline constexpr std::size_t kMaxTableBytes = 1 << 20;

// Directions come out as unit vectors. Adds to `warnings` what is doubtful but usable.
std::vector<Gradient> read_gradients(const Path& bvals, const Path& bvecs, Strings& warnings);

}  // namespace fascicle::xfibres
