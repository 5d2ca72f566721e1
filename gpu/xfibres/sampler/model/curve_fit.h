// Non-linear least squares on the signal model, by damped Gauss-Newton steps.
#pragma once

#include <cmath>

#include "gpu/xfibres/sampler/model/decay.h"
#include "gpu/xfibres/sampler/model/normal_equations.h"
#include "gpu/xfibres/sampler/model/voxel.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// How a fit's unknowns, which may be any real numbers, map to the model's parameters.
struct FitForm {
  enum Kind {
    kFree,         // model 1; d = |u|; f = 2 |atan u| / pi
    kConstrained,  // model 1; d = u²; f = sin² u times what the fractions before it leave
    kGamma,        // models 2 and 3; shape and scale are |u|; f as in kFree
  };

  // S0, these two, then theta, phi and f of each fibre. Last is f0, as a fibre without a direction.
  static constexpr int kS0 = 0;
  static constexpr int kDiffusivity = 1;  // or the shape
  static constexpr int kScale = 2;
  XF_INLINE static constexpr int theta(int fibre) { return 3 + 3 * fibre; }
  XF_INLINE static constexpr int phi(int fibre) { return theta(fibre) + 1; }
  XF_INLINE static constexpr int fraction(int fibre) { return theta(fibre) + 2; }

  XF_INLINE int compartments() const { return fibres + (f0 ? 1 : 0); }
  XF_INLINE int unknowns() const { return theta(compartments()); }

  XF_INLINE float d(const Slots& u) const {
    const float first = u.get(kDiffusivity);
    return fabsf(first * (kind == kFree ? 1 : kind == kConstrained ? first : u.get(kScale)));
  }
  XF_INLINE float d_std(const Slots& u) const {
    return kind == kGamma ? sqrtf(fabsf(u.get(kDiffusivity))) * fabsf(u.get(kScale)) : 0;
  }

  // `left` is 1 less the fractions before this one.
  XF_INLINE float fraction_of(float u, float sine, float left) const {
    return kind == kConstrained ? sine * sine * left : (2 / kPi) * fabsf(atanf(u));
  }
  XF_INLINE float unknown_of(float fraction, float left) const {
    const float share = clamped(kind == kConstrained ? fraction / left : fraction, 1e-6F, 0.999F);
    const float angle = kind == kConstrained ? asinf(sqrtf(share)) : share * (kPi / 2);
    const Value turn = splat(angle);
    return kind == kConstrained ? angle : first_lane(fast_sin(turn) / fast_cos(turn));
  }

  Kind kind;
  int fibres;
  bool f0;
};

// The sine and cosine of every slot.
struct Trigonometry {
  XF_INLINE Trigonometry(const Slots& angles, int count) {
    XF_FOR_SLOTS(s, count) {
      const Value angle = wrapped(angles[s]);
      sine[s] = fast_sin(angle);
      cosine[s] = fast_cos(angle);
    }
  }
  Slots sine{};
  Slots cosine{};
};

template <typename Team>
class CurveFit {
 public:
  static constexpr int kRows = 1;

  XF_FUNCTION CurveFit(Team& team, const Job& job, const Voxel<Team>& voxel, NormalEquations<Team>& equations)
      : team_(team), job_(job), voxel_(voxel), equations_(equations), ball_(team.new_row()) {}

  // Moves `u` to a minimum of the squared residuals, and returns their variance. With `guess_fractions`
  // the fibres' fractions start from a linear fit, and not from `u`.
  XF_FUNCTION float minimise(const FitForm& form, Slots& u, bool guess_fractions) {
    constexpr int kMaxSteps = 200;
    constexpr float kTolerance = 1e-6F;  // just above the rounding of the sum
    Slots trial = u;
    float least = INFINITY;
    float variance = 0;
    float damping = 1;
    for (int step = 0; step <= kMaxSteps; ++step) {
      const Residuals residuals = linearise(form, trial, guess_fractions);
      const bool converged = fabsf(least - residuals.squares) <= kTolerance * residuals.squares;
      const bool better = residuals.squares < least || step == 0;
      if (better) {
        u = trial;
        variance = residuals.variance;
      }
      damping = better ? larger(damping * 0.1F, 1e-20F) : damping * 10;
      if (converged || damping > 1e20F) break;
      if (better) equations_.form(form.unknowns());

      Slots dampings{};
      XF_FOR_SLOTS(s, form.unknowns()) dampings[s] = splat(guess_fractions ? 1e30F : damping);
      if (guess_fractions) {
        for (int k = 0; k < form.fibres; ++k) {
          dampings.set(form.fraction(k), 1e-5F * equations_.diagonal(form.fraction(k)) + 1e-6F);
        }
      }
      const Slots change = equations_.solve(dampings);
      if (guess_fractions) {
        set_fractions(form, change, trial);
        guess_fractions = false;
        damping = 1;
        step = -1;
      } else {
        XF_FOR_SLOTS(s, form.unknowns()) trial[s] = u[s] + change[s];
        if (better) least = residuals.squares;
      }
    }
    return variance;
  }

 private:
  struct Residuals {
    float squares;
    float variance;
  };

  // A compartment's signal, and its derivatives by x, by ln(shape) and by ln(scale).
  struct Response {
    XF_INLINE Response(const Decay& decay, Value x, Value b) {
      const Value log2_signal = decay.log2_signal(x, b);
      signal = fast_exp2(log2_signal);
      by_shape = signal * log2_signal * kLn2;
      by_x = signal * (decay.rate * kLn2);
      if (decay.form != Decay::kExponential) by_x *= reciprocal(mul_add(x, decay.scale, 1.0F));
      by_scale = decay.form == Decay::kExponential ? by_shape : by_x * x;
    }
    Value signal, by_x, by_shape, by_scale;
  };

  XF_INLINE static void set_fractions(const FitForm& form, const Slots& linear, Slots& u) {
    float left = 1;
    for (int k = 0; k < form.fibres; ++k) {
      const float fraction = smaller(fabsf(linear.get(form.fraction(k))), 0.99F * left);
      u.set(form.fraction(k), form.unknown_of(fraction, left));
      left -= fraction;
    }
  }

  // Fills the equations with the residuals at `u` and the signal's derivatives there. With `ball_alone`
  // all fractions are zero, and the derivatives are by the fractions themselves.
  XF_INLINE Residuals linearise(const FitForm& form, const Slots& u, bool ball_alone) {
    const Trigonometry trig(u, form.unknowns());
    const int model = form.kind == FitForm::kGamma ? job_.settings.model : 1;
    const float d = form.d(u);
    const float d_std = form.d_std(u);
    const float s0 = u.get(FitForm::kS0);

    Slots fractions{};
    Slots slopes{};  // of the signal by a fraction's unknown, relative to the compartment's contrast
    float left = 1;
    for (int k = 0; k < form.compartments(); ++k) {
      const float unknown = u.get(form.fraction(k));
      const float sine = trig.sine.get(form.fraction(k));
      const float fraction = ball_alone ? 0 : form.fraction_of(unknown, sine, left);
      const float slope = form.kind == FitForm::kConstrained
                              ? 2 * sine * trig.cosine.get(form.fraction(k)) * left
                              : copysignf(2 / kPi, unknown) / (1 + unknown * unknown);
      fractions.set(k, fraction);
      slopes.set(k, ball_alone ? s0 : s0 * slope);
      left -= fraction;
    }

    add_ball(Decay::ball(model, d, d_std), left);
    const Decay fibre = Decay::fibre(model, d, d_std, job_.settings.r_mean);
    for (int k = 0; k < form.fibres; ++k) add_fibre(k, fibre, trig, fractions.get(k), s0);
    if (form.f0) add_still_water(form.fibres, fractions.get(form.fibres));

    // In the constrained form, a fraction grows at the cost of all those after it. ball_ holds their
    // contrast.
    XF_FOR_STEPS(i, team_) ball_[i] = splat(0.0F);
    for (int k = form.compartments() - 1; k >= 0; --k) {
      const float sine = trig.sine.get(form.fraction(k));
      const float share = form.kind == FitForm::kConstrained && !ball_alone ? sine * sine : 0;
      const float slope = slopes.get(k);
      const auto column = equations_.column(form.fraction(k));
      XF_FOR_STEPS(i, team_) {
        const Value contrast = column[i] - ball_[i];
        ball_[i] = mul_add(contrast, share, ball_[i]);
        column[i] = contrast * slope;
      }
    }
    return finish(form, u);
  }

  // The first three columns gather the mixture and its derivatives by ln(shape) and ln(scale).
  XF_INLINE void add_ball(const Decay& decay, float fraction) {
    XF_FOR_STEPS(i, team_) {
      const Response ball(decay, voxel_.b[i], voxel_.b[i]);
      ball_[i] = ball.signal;
      equations_.column(FitForm::kS0)[i] = ball.signal * fraction;
      equations_.column(FitForm::kDiffusivity)[i] = ball.by_shape * fraction;
      equations_.column(FitForm::kScale)[i] = ball.by_scale * fraction;
    }
  }

  XF_INLINE void add_fibre(int k, const Decay& decay, const Trigonometry& trig, float fraction, float s0) {
    const float sin_theta = trig.sine.get(FitForm::theta(k));
    const float cos_theta = trig.cosine.get(FitForm::theta(k));
    const float sin_phi = trig.sine.get(FitForm::phi(k));
    const float cos_phi = trig.cosine.get(FitForm::phi(k));
    const Vector axis{sin_theta * cos_phi, sin_theta * sin_phi, cos_theta};
    const Vector by_theta{cos_theta * cos_phi, cos_theta * sin_phi, -sin_theta};
    const Vector by_phi{-axis.y, axis.x, 0};
    XF_FOR_STEPS(i, team_) {
      const Value along = voxel_.along(axis, i);
      const Value along_by_theta = voxel_.along(by_theta, i);
      const Value along_by_phi = voxel_.along(by_phi, i);
      const Response fibre(decay, along * along, voxel_.b[i]);
      const Value by_along = fibre.by_x * along * (2 * s0 * fraction);
      equations_.column(FitForm::kS0)[i] += fibre.signal * fraction;
      equations_.column(FitForm::kDiffusivity)[i] += fibre.by_shape * fraction;
      equations_.column(FitForm::kScale)[i] += fibre.by_scale * fraction;
      equations_.column(FitForm::theta(k))[i] = by_along * along_by_theta;
      equations_.column(FitForm::phi(k))[i] = by_along * along_by_phi;
      equations_.column(FitForm::fraction(k))[i] = fibre.signal - ball_[i];
    }
  }

  XF_INLINE void add_still_water(int k, float fraction) {
    XF_FOR_STEPS(i, team_) {
      equations_.column(FitForm::kS0)[i] += fraction;
      equations_.column(FitForm::theta(k))[i] = equations_.column(FitForm::phi(k))[i] = splat(0.0F);
      equations_.column(FitForm::fraction(k))[i] = 1.0F - ball_[i];
    }
  }

  XF_INLINE Residuals finish(const FitForm& form, const Slots& u) {
    const float s0 = u.get(FitForm::kS0);
    const float by_first =
        s0 * (form.kind == FitForm::kConstrained ? 2.0F : 1.0F) / u.get(FitForm::kDiffusivity);
    const float by_second = form.kind == FitForm::kGamma ? s0 / u.get(FitForm::kScale) : 0;
    Sum<1> sum;
    Sum<1> squares;
    XF_FOR_STEPS(i, team_) {
      const Value mixture = voxel_.measured(team_, job_.volumes, i, equations_.column(FitForm::kS0)[i]);
      const Value residual = mul_add(mixture, -s0, voxel_.y[i]);
      equations_.column(FitForm::kS0)[i] = mixture;
      equations_.column(FitForm::kDiffusivity)[i] *= by_first;
      equations_.column(FitForm::kScale)[i] *= by_second;
      equations_.target()[i] = residual;
      sum.add_product(residual, splat(1.0F));
      squares.add_product(residual, residual);
    }
    const auto count = static_cast<float>(job_.volumes);
    const float total = team_.total(sum);
    const float total_squares = team_.total(squares);
    return {total_squares, (total_squares - total * total / count) / (count - 1)};
  }

  Team& team_;
  const Job& job_;
  const Voxel<Team>& voxel_;
  NormalEquations<Team>& equations_;
  typename Team::Row ball_;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
