// Evaluates the model's fast functions on each target, for comparison with exact ones.
#pragma once

#include <cstddef>

namespace fascicle::xfibres {

struct Probe {
  enum Function { kExp2, kLog2, kSin, kCos, kAtan, kLnScaledBessel, kGammaDecay, kNormal, kExponential };
  Function function;
  float d = 0;  // of the decay
  float d_std = 0;
  float largest_b = 0;
};

// Each replaces the values by the function's; draws ignore them. `count` is a multiple of 32.
inline namespace baseline {
void evaluate(const Probe& probe, float* values, std::size_t count);
}
inline namespace avx2 {
void evaluate(const Probe& probe, float* values, std::size_t count);
}
inline namespace avx512 {
void evaluate(const Probe& probe, float* values, std::size_t count);
}
inline namespace gpu {
void evaluate(const Probe& probe, float* values, std::size_t count);
}

}  // namespace fascicle::xfibres
