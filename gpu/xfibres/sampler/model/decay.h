// How a compartment's signal falls with diffusion weighting.
#pragma once

#include "gpu/xfibres/sampler/model/lanes.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// The signal as a function of b and of x, which is b for the ball and b cos² for a fibre.
struct Decay {
  enum Form {
    kExponential,  // 2^(rate x + radial_rate b)
    kPower,        // (1 + scale x)^-shape
    kSeries,       // the same where the shape is so large that it would magnify the rounding of 1 + scale x
  };

  XF_INLINE static Decay exponential(float d) { return {kExponential, -kLog2E * d, 0, 0, 0}; }

  // Gamma-distributed diffusivities.
  XF_INLINE static Decay gamma(float d, float d_std) {
    if (d_std < 1e-5F) return exponential(d);
    const float ratio = d_std / d;
    const float shape = 1 / (ratio * ratio);
    return {shape < 32 ? kPower : kSeries, -kLog2E * d, 0, d_std * ratio, shape};
  }

  XF_INLINE static Decay ball(int model, float d, float d_std) {
    return model == 1 ? exponential(d) : gamma(d, d_std);
  }

  // `r` is model 3's ratio of radial to axial diffusivity.
  XF_INLINE static Decay fibre(int model, float d, float d_std, float r) {
    if (model != 3) return ball(model, d, d_std);
    const float axial_rate = -kLog2E * 3 * d / (1 + 2 * r);
    return {kExponential, axial_rate * (1 - r), axial_rate * r, 0, 0};
  }

  template <Form kForm>
  struct Known {};

  // Calls body(Known<form>), so that a loop inside it need not branch on the form.
  template <typename Body>
  XF_INLINE void with_form(Body body) const {
    if (form == kPower) {
      body(Known<kPower>());
    } else if (form == kSeries) {
      body(Known<kSeries>());
    } else {
      body(Known<kExponential>());
    }
  }

  XF_INLINE Value log2_signal(Known<kExponential> /*form*/, Value x, Value b) const {
    return mul_add(x, rate, b * radial_rate);
  }
  XF_INLINE Value log2_signal(Known<kPower> /*form*/, Value x, Value /*b*/) const {
    return -shape * fast_log2(mul_add(x, scale, 1.0F));
  }
  // The series of ln(1 + u) / u ends on a positive term, so beyond its range the signal is zero, as it should
  // be.
  XF_INLINE Value log2_signal(Known<kSeries> /*form*/, Value x, Value /*b*/) const {
    return x * polynomial(x * scale, rate, rate * -0.5F, rate * (1.0F / 3), rate * -0.25F, rate * 0.2F);
  }
  XF_INLINE Value log2_signal(Value x, Value b) const {
    Value result{};
    with_form([&](auto known) XF_INLINE_LAMBDA { result = log2_signal(known, x, b); });
    return result;
  }

  Form form;
  float rate;  // the slope of log2_signal in x, at 0
  float radial_rate;
  float scale;
  float shape;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
