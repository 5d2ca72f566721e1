// Where a voxel's chain starts.
#pragma once

#include <cstddef>

#include "gpu/xfibres/sampler/model/curve_fit.h"
#include "gpu/xfibres/sampler/model/tensor.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// The fraction given to a compartment of which nothing is known.
inline constexpr float kTraceFraction = 0.001F;

template <typename Team>
class StartFinder {
 public:
  // Scratch memory, for rows of `row_floats`.
  static constexpr int scratch_floats(const Settings& settings, int row_floats) {
    const int rows =
        Voxel<Team>::kRows + CurveFit<Team>::kRows + NormalEquations<Team>::rows(unknowns(settings));
    return rows * row_floats + 32 * NormalEquations<Team>::matrix_columns(unknowns(settings));
  }

  XF_FUNCTION StartFinder(Team& team, const Job& job, std::size_t index)
      : settings_(job.settings),
        voxel_(team, job, index),
        equations_(team, unknowns(settings_)),
        fit_(team, job, voxel_, equations_),
        tensor_(fit_tensor(team, voxel_, job.volumes, equations_)) {}

  // The chain's parameters, all within their ranges; zero for those that the model lacks.
  XF_FUNCTION Slots find() {
    Slots start{};
    if (settings_.starting_fit == StartingFit::kTensor && !settings_.rician) {
      start = from_tensor();
    } else {
      // Where f0 has swallowed the signal, fit again without it.
      for (bool with_f0 = settings_.f0;; with_f0 = false) {
        start = from_fits(with_f0);
        sort_fibres(start);
        const bool sound =
            start.get(fraction_slot(0)) >= 0.05F && start.get(kD) <= 0.007F && start.get(kF0) <= 0.4F;
        if (!with_f0 || sound) break;
      }
    }
    bring_into_range(start);
    return start;
  }

 private:
  static constexpr int unknowns(const Settings& settings) {
    const int of_fit = 3 + 3 * (settings.fibres + (settings.f0 ? 1 : 0));
    return of_fit > kTensorUnknowns ? of_fit : kTensorUnknowns;
  }

  XF_INLINE float first_fraction() const { return tensor_.anisotropy < 1 ? tensor_.anisotropy : 0.95F; }

  XF_INLINE Slots from_tensor() const {
    const float d = tensor_.mean_diffusivity * (settings_.model == 2 ? 2.0F : 1.0F);
    Slots start{};
    start.set(kS0, tensor_.s0);
    start.set(kD, d);
    start.set(kDStd, d);
    for (int k = 0; k < settings_.fibres; ++k) {
      start.set(theta_slot(k), k == 0 ? tensor_.theta.get(0) : kPi / 2);
      start.set(phi_slot(k), k == 0 ? tensor_.phi.get(0) : 0);
      start.set(fraction_slot(k), k == 0 ? first_fraction() : 0.01F);
    }
    return start;
  }

  XF_INLINE Slots first_guess(const FitForm& form) const {
    Slots u{};
    u.set(FitForm::kS0, tensor_.s0);
    if (form.kind == FitForm::kConstrained) {
      u.set(FitForm::kDiffusivity, sqrtf(tensor_.axial_diffusivity > 0 ? tensor_.axial_diffusivity : 0.002F));
    } else {
      u.set(FitForm::kDiffusivity, tensor_.mean_diffusivity > 0 ? 2 * tensor_.mean_diffusivity : 0.001F);
    }
    float fraction = first_fraction();
    float left = 1;
    for (int k = 0; k < form.compartments(); ++k) {
      if (k < form.fibres) {
        u.set(form.theta(k), tensor_.theta.get(k < 2 ? k : 2));
        u.set(form.phi(k), tensor_.phi.get(k < 2 ? k : 2));
      }
      u.set(form.fraction(k), form.unknown_of(k < form.fibres ? fraction : kTraceFraction, 1));
      left -= fraction;
      do {
        fraction /= 2;
      } while (fraction >= left && fraction > 0);
    }
    return u;
  }

  XF_INLINE Slots from_fits(bool with_f0) {
    const bool constrained = settings_.model == 1 && settings_.starting_fit != StartingFit::kFree;
    FitForm form{constrained ? FitForm::kConstrained : FitForm::kFree, settings_.fibres, with_f0};
    Slots u = first_guess(form);
    float variance = 0;
    while (true) {
      variance = fit_.minimise(form, u, constrained);
      if (settings_.model == 1 || form.kind == FitForm::kGamma) break;
      u.set(FitForm::kScale, form.d(u));
      u.set(FitForm::kDiffusivity, 1);
      form.kind = FitForm::kGamma;
    }

    Slots start{};
    start.set(kS0, u.get(FitForm::kS0));
    start.set(kD, form.d(u));
    start.set(kDStd, form.d_std(u));
    start.set(kTau, 1 / variance);
    const Trigonometry trig(u, form.unknowns());
    float left = 1;
    for (int k = 0; k < form.compartments(); ++k) {
      const float fraction = form.fraction_of(u.get(form.fraction(k)), trig.sine.get(form.fraction(k)), left);
      start.set(k < form.fibres ? fraction_slot(k) : kF0, fraction);
      left -= fraction;
    }
    for (int k = 0; k < form.fibres; ++k) {
      start.set(theta_slot(k), u.get(form.theta(k)));
      start.set(phi_slot(k), u.get(form.phi(k)));
    }
    return start;
  }

  XF_INLINE void sort_fibres(Slots& start) const {
    for (int k = 1; k < settings_.fibres; ++k) {
      for (int j = k; j > 0 && start.get(fraction_slot(j)) > start.get(fraction_slot(j - 1)); --j) {
        for (int slot = theta_slot(j); slot <= fraction_slot(j); ++slot) {
          const float kept = start.get(slot);
          start.set(slot, start.get(slot - 3));
          start.set(slot - 3, kept);
        }
      }
    }
  }

  // Also replaces whatever is not a number.
  XF_INLINE void bring_into_range(Slots& start) const {
    const auto within = [&](int slot, float low, float high, float otherwise) {
      const float value = start.get(slot);
      return value >= low && value <= high ? value : otherwise;
    };
    const float d = within(kD, 1e-12F, kMaxD, 0.002F);
    start.set(kD, d);
    start.set(kDStd, settings_.model == 1 ? 0 : within(kDStd, 1e-12F, max_d_std(settings_.model), d / 10));
    start.set(kR, settings_.model == 3 ? settings_.r_mean : 0);
    start.set(kS0, within(kS0, 1e-3F, 1e10F, tensor_.s0));
    start.set(kTau, settings_.rician ? clamped(start.get(kTau), 1e-10F, kMaxTau) : 0);
    start.set(kF0, settings_.f0 ? within(kF0, 1e-20F, 0.4F, kTraceFraction) : 0);

    float sum = start.get(kF0);
    bool full = false;
    for (int k = 0; k < settings_.fibres; ++k) {
      const float fitted = within(fraction_slot(k), 1e-20F, kHuge, kTraceFraction);
      full = full || sum + fitted >= 1;
      const float fraction = full ? smaller(kTraceFraction, (1 - sum) / 2) : fitted;
      sum += fraction;
      start.set(fraction_slot(k), larger(fraction, 1e-20F));
      for (int slot = theta_slot(k); slot <= phi_slot(k); ++slot) {
        start.set(slot, first_lane(wrapped(splat(within(slot, -1e5F, 1e5F, 1)))));
      }
    }
  }

  const Settings& settings_;
  Voxel<Team> voxel_;
  NormalEquations<Team> equations_;
  CurveFit<Team> fit_;
  Tensor tensor_;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
