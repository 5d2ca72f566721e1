// How badly a predicted signal fits, and Metropolis's test of a change in it.
#pragma once

#include "gpu/xfibres/sampler/model/voxel.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

using Squares = Sum<2>;

// The *misfit* is the sum of squared residuals for Gaussian noise, whose energy is N/2 times its logarithm.
// For Rician noise it is the energy itself, less the terms that only y and tau enter.
template <typename Team>
class Likelihood {
 public:
  using Row = typename Team::Row;

  XF_INLINE Likelihood(const Job& job, float tau)
      : rician_(job.settings.rician), exponent_(2 * kLog2E / static_cast<float>(job.volumes)), tau_(tau) {}

  // Moves to these residuals if that raises the energy by less than `allowance`.
  XF_INLINE bool accept(Team& team, const Row& y, const Row& residuals, Squares squares, float allowance) {
    if (rician_) {
      const float misfit = rician_misfit(team, y, residuals, squares);
      if (!unanimous(misfit < misfit_ + allowance)) return false;
      misfit_ = misfit;
      return true;
    }
    const float growth = first_lane(fast_exp2(splat(smaller(allowance * exponent_, 60))));
    return team.total_if_below(squares, misfit_ * growth, misfit_);
  }

  XF_INLINE void start_from(Team& team, const Row& y, const Row& residuals, Squares squares) {
    misfit_ = rician_ ? rician_misfit(team, y, residuals, squares) : team.total(squares);
  }
  XF_INLINE void set_tau(float tau) { tau_ = tau; }

 private:
  XF_INLINE float rician_misfit(Team& team, const Row& y, const Row& residuals, Squares squares) const {
    squares.multiply(0.5F * tau_);
    XF_FOR_STEPS(i, team) {
      squares.add_product(ln_scaled_bessel(absolute(y[i] * (y[i] - residuals[i])), tau_), splat(-1.0F));
    }
    return team.total(squares);
  }

  bool rician_;
  float exponent_;
  float tau_;
  float misfit_ = 0;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
