// How badly a predicted signal fits, and Metropolis's test of a change in it.
#pragma once

#include "gpu/xfibres/sampler/model/voxel.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// The *misfit* is the sum of squared residuals for Gaussian noise, whose energy is N/2 times its logarithm.
// For Rician noise it is the energy itself, less the terms that only y and tau enter.
template <typename Team>
class Likelihood {
 public:
  using Row = typename Team::Row;

  XF_INLINE Likelihood(const Job& job, float tau)
      : rician_(job.settings.rician), exponent_(2 * kLog2E / static_cast<float>(job.volumes)), tau_(tau) {}

  // The residuals are base - weight * shape: every move can be put in that form.
  XF_INLINE float misfit(Team& team, const Row& y, const Row& base, float weight, const Row& shape) const {
    Sum<2> sum;
    if (rician_) {
      XF_FOR_STEPS(i, team) {
        const Value residual = mul_add(shape[i], -weight, base[i]);
        const Value bessel = ln_scaled_bessel(absolute(tau_ * y[i] * (y[i] - residual)));
        sum.add_product(mul_add(residual * residual, 0.5F * tau_, -bessel), splat(1.0F));
      }
    } else {
      XF_FOR_STEPS(i, team) {
        const Value residual = mul_add(shape[i], -weight, base[i]);
        sum.add_product(residual, residual);
      }
    }
    return team.total(sum);
  }

  // Moves to `misfit` if that raises the energy by less than `allowance`.
  XF_INLINE bool accept(float misfit, float allowance) {
    const float limit = rician_ ? misfit_ + allowance
                                : misfit_ * first_lane(fast_exp2(splat(smaller(allowance * exponent_, 100))));
    if (!(misfit < limit)) return false;
    misfit_ = misfit;
    return true;
  }

  XF_INLINE void start_from(float misfit) { misfit_ = misfit; }
  XF_INLINE void set_tau(float tau) { tau_ = tau; }

 private:
  bool rician_;
  float exponent_;
  float tau_;
  float misfit_ = 0;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
