// How a compartment's signal falls with diffusion weighting.
#pragma once

#include <cmath>

#include "gpu/xfibres/sampler/model/lanes.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// Below this spread of diffusivities the decay is taken as exponential.
inline constexpr float kLeastSpread = 1e-5F;

// Model 3's fibres have this diffusivity along their axis, and `r` times as much across it.
XF_INLINE float axial_diffusivity(float d, float r) { return 3 * d / (1 + 2 * r); }

// The signal as a function of t, which is `stretch` times the root of b, and for a fibre also times the
// cosine between gradient and axis. The caller folds `stretch` into the axis, which spares a multiplication.
struct Decay {
  enum Form {
    kExponential,  // 2^-t², and for a zeppelin 2^(-t² - weight b)
    kPower,        // (1 + t²)^-weight
    kSeries,       // the same, where the weight is so large that it would magnify the rounding of 1 + t²
  };

  // Gamma-distributed diffusivities.
  XF_INLINE static Decay gamma(float d, float d_std) {
    if (d_std < kLeastSpread) return {kExponential, sqrtf(kLog2E * d), 0};
    const float ratio = quotient(d, d_std);
    return {ratio * ratio < 24 ? kPower : kSeries, quotient(d_std, sqrtf(d)), ratio * ratio};
  }

  XF_INLINE static Decay zeppelin(float d, float r) {
    const float rate = kLog2E * axial_diffusivity(d, r);
    return {kExponential, sqrtf(rate * (1 - r)), rate * r};
  }

  // The chain may be given a faster stand-in for this class, which needs the largest root of b.
  XF_INLINE static Decay prepare(const Decay& decay, float /*reach*/) { return decay; }

  XF_INLINE Value power(Value t) const { return fast_exp2(-weight * fast_log2(mul_add(t, t, 1.0F))); }

  // Calls body(signal), with signal(t, root of b), so that a loop inside it need not branch on the form.
  // The caller says whether this is a zeppelin, because a GPU kernel may know that as a constant.
  template <typename Body>
  XF_INLINE void with_signal(bool is_zeppelin, Body body) const {
    const float w = weight;
    if (is_zeppelin) {
      body([w](Value t, Value root_b)
               XF_INLINE_LAMBDA { return fast_exp2(mul_add(t, -t, root_b * (root_b * -w))); });
    } else if (form == kPower) {
      body([decay = *this](Value t, Value) XF_INLINE_LAMBDA { return decay.power(t); });
    } else if (form == kSeries) {
      // The series of ln(1 + u) ends on a positive term, so beyond its range the signal is rightly zero.
      body([g = -kLog2E * w](Value t, Value) XF_INLINE_LAMBDA {
        return fast_exp2(t * t * polynomial(t * t, g, g * -0.5F, g * (1.0F / 3), g * -0.25F, g * 0.2F));
      });
    } else {
      body([](Value t, Value) XF_INLINE_LAMBDA { return fast_exp2(t * -t); });
    }
  }

  Form form;
  float stretch;
  float weight;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
