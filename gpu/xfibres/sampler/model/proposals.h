// The chain's parameters with their priors, step sizes and proposals.
#pragma once

#include <cstdint>

#include "gpu/xfibres/sampler/model/random.h"
#include "gpu/xfibres/sampler/model/voxel.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// A value of every parameter.
struct Point {
  Slots value;
  Slots sine;
  Slots cosine;
  Slots prior;  // the energy; the chain adds model 3's terms
};

// The allowance of a proposal that is out of range.
inline constexpr float kForbidden = -kHuge;

// A parameter changes only in its own move. So all the proposals of a sweep, with their random numbers,
// sines and priors, are made at its start, one in each lane, and a move is left with little but its sum.
class Proposals {
 public:
  XF_FUNCTION Proposals(const Settings& settings, std::uint64_t key, const Slots& start)
      : random_(settings.seed, key), count_(slot_count(settings.fibres)) {
    define(kD, kMaxD, start.get(kD) / 10, settings.model == 3 ? -2 : 0);
    define(kDStd, max_d_std(settings.model), start.get(kDStd) / 10, 1);
    define(kR, settings.r_mean > 0.5F ? 1 : 2 * settings.r_mean, start.get(kR) / 10, 0);
    define(kF0, 1, 0.2F, settings.ard_f0 ? 1 : 0);
    define(kS0, 1e15F, start.get(kS0) / 10, 0);
    define(kTau, kMaxTau, start.get(kTau) / 2, 0);
    for (int k = 0; k < settings.fibres; ++k) {
      const bool ard = settings.ard == Ard::kAll || (settings.ard == Ard::kAllButFirst && k > 0);
      define(theta_slot(k), kAngle, 0.2F, -1);
      define(phi_slot(k), kAngle, 0.2F, 0);
      define(fraction_slot(k), 1, 0.2F, ard ? settings.ard_weight : 0);
    }
    XF_FOR_SLOTS(s, count_) place(current, s, start[s]);
  }

  XF_INLINE void draw(int sweep) {
    XF_FOR_SLOTS(s, count_) {
      const Draw draw = random_.draw(sweep, lane_index(s));
      // From this step size on, a wrapped angle is uniform. A larger one would only lose digits.
      constexpr float kUniformStep = 16;
      const auto is_angle = limit_[s] == kAngle;
      const Value step = (is_angle & (step_[s] > kUniformStep)) ? splat(kUniformStep) : step_[s];
      const Value moved = mul_add(draw.normal, step, current.value[s]);
      place(proposed, s, is_angle ? wrapped(moved) : moved);
      const auto allowed = is_angle | ((moved > kTiny) & (moved <= limit_[s]));
      allowance[s] = allowed ? draw.exponential + (current.prior[s] - proposed.prior[s]) : splat(kForbidden);
    }
  }

  // `accepted` has a bit for each slot.
  XF_INLINE void settle(std::uint32_t accepted) {
    XF_FOR_SLOTS(s, count_) {
      const auto moved = (((Bits{} + accepted) >> lane_index(s)) & 1U) != 0U;
      current.value[s] = moved ? proposed.value[s] : current.value[s];
      current.sine[s] = moved ? proposed.sine[s] : current.sine[s];
      current.cosine[s] = moved ? proposed.cosine[s] : current.cosine[s];
      current.prior[s] = moved ? proposed.prior[s] : current.prior[s];
      acceptances_[s] = moved ? acceptances_[s] + 1.0F : acceptances_[s];
    }
  }

  // Steers each step size towards accepting half of the proposals. `sweeps` have passed since the last call.
  XF_INLINE void adapt(int sweeps) {
    constexpr float kMaxStep = 1e10F;
    XF_FOR_SLOTS(s, count_) {
      const Value odds = (acceptances_[s] + 1.0F) / (static_cast<float>(sweeps + 1) - acceptances_[s]);
      const Value step = step_[s] * square_root(odds);
      step_[s] = step < kMaxStep ? step : splat(kMaxStep);
      acceptances_[s] = splat(0.0F);
    }
  }

  Point current{};  // as at the start of the sweep
  Point proposed{};
  Slots allowance{};  // a move is accepted if it raises the likelihood's energy by less

 private:
  static constexpr float kAngle = -1;
  static constexpr float kTiny = 1e-37F;

  XF_INLINE void define(int slot, float limit, float step, float log_weight) {
    limit_.set(slot, limit);
    step_.set(slot, step);
    log_weight_.set(slot, log_weight);
  }

  XF_INLINE void place(Point& point, int s, Value value) const {
    const auto is_angle = limit_[s] == kAngle;
    point.value[s] = value;
    point.sine[s] = fast_sin(value);
    point.cosine[s] = fast_cos(value);
    const Value argument = is_angle ? 0.5F * absolute(point.sine[s]) : value;
    point.prior[s] = argument > 0.0F ? log_weight_[s] * fast_ln(argument) : splat(0.0F);
  }

  VoxelRandom random_;
  int count_;
  Slots limit_{};       // the upper one, or kAngle; the lower one is zero
  Slots log_weight_{};  // the prior's energy is this times ln(value), or for an angle ln|sin(value) / 2|
  Slots step_{};
  Slots acceptances_{};
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
