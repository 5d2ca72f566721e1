// The sampler on a GPU. Defined only in builds with CUDA.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "gpu/xfibres/sampler/sampler.h"

namespace fascicle::xfibres {

// Its buffers take at most `memory_limit` bytes of the card, and a third of what is free.
std::unique_ptr<Sampler> make_gpu_sampler(const Problem& problem, int gpu,
                                          std::size_t memory_limit = SIZE_MAX);

}  // namespace fascicle::xfibres
