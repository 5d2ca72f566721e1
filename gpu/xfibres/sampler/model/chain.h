// One voxel's Markov chain: sweeps of Metropolis moves, one parameter at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "gpu/xfibres/sampler/model/decay.h"
#include "gpu/xfibres/sampler/model/likelihood.h"
#include "gpu/xfibres/sampler/model/proposals.h"
#include "gpu/xfibres/sampler/model/recorder.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// The signal is S0 (ball + f0 (1 - ball) + sum of f * contrast), where a fibre's *contrast* is its signal
// less the ball's. Ball, contrasts and residuals are kept, so a move computes only what it changes.
template <typename Team>
class Chain {
 public:
  static constexpr int kRows = Voxel<Team>::kRows + 5;
  static constexpr int stored_rows(const Settings& settings) { return 2 * settings.fibres; }

  XF_FUNCTION Chain(Team& team, const Job& job, std::size_t index, const Slots& start)
      : team_(team),
        job_(job),
        settings_(job.settings),
        voxel_(team, job, index),
        proposals_(settings_, job.voxels.keys[index], start),
        likelihood_(job, start.get(kTau)),
        recorder_(job, index, team.leads()),
        residual_(team.new_row()),
        ball_(team.new_row()),
        rows_{team.new_row(), team.new_row(), team.new_row()},
        contrasts_(team.new_stored_rows(settings_.fibres)),
        trial_contrasts_(team.new_stored_rows(settings_.fibres)),
        s0_(start.get(kS0)),
        f0_(start.get(kF0)),
        diffusion_{start.get(kD), start.get(kDStd), start.get(kR)} {}

  XF_FUNCTION void run() {
    likelihood_.start_from(try_diffusion(diffusion_));
    adopt_diffusion(diffusion_);
    r_prior_ = r_prior(diffusion_.r);

    const int sweeps = settings_.burn_in + job_.layout.samples() * settings_.sample_every;
    int next_sample = settings_.burn_in + settings_.sample_every;
    int next_adaptation = settings_.update_proposal_every;
    for (int number = 1; number <= sweeps; ++number) {
      sweep(number);
      if (number == next_sample) {
        recorder_.record(proposals_.current.value);
        next_sample += settings_.sample_every;
      }
      if (number == next_adaptation) {
        proposals_.adapt(settings_.update_proposal_every);
        next_adaptation += settings_.update_proposal_every;
      }
    }
    recorder_.finish(voxel_.scale);
  }

 private:
  using Row = typename Team::Row;

  // A fibre below this fraction changes the energy by less than its rounding. It still moves, under its
  // priors, but is left out of the signal, and its contrast is not kept up.
  static constexpr float kFaint = 1e-6F;
  XF_INLINE static float visible(float fraction) { return fraction < kFaint ? 0 : fraction; }

  struct Diffusion {
    float d, d_std, r;
  };

  struct Direction {
    XF_INLINE Direction(const Point& point, int fibre)
        : sin_theta(point.sine.get(theta_slot(fibre))),
          cos_theta(point.cosine.get(theta_slot(fibre))),
          sin_phi(point.sine.get(phi_slot(fibre))),
          cos_phi(point.cosine.get(phi_slot(fibre))) {}
    XF_INLINE Vector axis() const { return {sin_theta * cos_phi, sin_theta * sin_phi, cos_theta}; }
    float sin_theta, cos_theta, sin_phi, cos_phi;
  };

  XF_INLINE void sweep(int number) {
    proposals_.draw(number);
    accepted_ = 0;
    fraction_sum_ = f0_;
    for (int k = 0; k < settings_.fibres; ++k) fraction_sum_ += current(fraction_slot(k));

    if (settings_.f0) move_f0();
    if (settings_.rician) move_tau();
    // Model 1 has d; model 2 adds its spread; model 3 adds R.
    XF_KEEP_LOOP
    for (int slot = kD; slot < kD + settings_.model; ++slot) move_diffusion(slot);
    move_s0();
    XF_KEEP_LOOP
    for (int k = 0; k < settings_.fibres; ++k) move_fibre(k);
    proposals_.settle(accepted_);
  }

  XF_INLINE float current(int slot) const { return proposals_.current.value.get(slot); }
  XF_INLINE float proposed(int slot) const { return proposals_.proposed.value.get(slot); }
  XF_INLINE float allowance(int slot) const { return proposals_.allowance.get(slot); }

  XF_INLINE bool note(int slot, bool accepted) {
    accepted_ |= static_cast<std::uint32_t>(accepted) << static_cast<unsigned>(slot);
    return accepted;
  }

  XF_INLINE float misfit(const Row& base, float weight, const Row& shape) {
    return likelihood_.misfit(team_, voxel_.y, base, weight, shape);
  }

  // Tries the residuals base - weight * shape.
  XF_INLINE bool try_move(int slot, float allowed, const Row& base, float weight, const Row& shape) {
    return note(slot, likelihood_.accept(misfit(base, weight, shape), allowed));
  }

  XF_INLINE void move_f0() {
    const float change = proposed(kF0) - f0_;
    if (allowance(kF0) == kForbidden || fraction_sum_ + change > 1) return;
    Row& contrast = rows_[0];
    XF_FOR_STEPS(i, team_) contrast[i] = 1.0F - ball_[i];
    if (!try_move(kF0, allowance(kF0), residual_, s0_ * change, contrast)) return;
    XF_FOR_STEPS(i, team_) residual_[i] = mul_add(contrast[i], -s0_ * change, residual_[i]);
    f0_ = proposed(kF0);
    fraction_sum_ += change;
  }

  XF_INLINE void move_tau() {
    if (allowance(kTau) == kForbidden) return;
    const float gain = static_cast<float>(job_.volumes) * logf(proposed(kTau) / current(kTau));
    likelihood_.set_tau(proposed(kTau));
    if (!try_move(kTau, allowance(kTau) + gain, residual_, 0, residual_)) likelihood_.set_tau(current(kTau));
  }

  XF_INLINE void move_s0() {
    const float allowed = allowance(kS0);
    if (allowed == kForbidden) return;
    const float s0 = proposed(kS0);
    const float growth = (s0 - s0_) / s0_;
    Row& signal = rows_[0];
    XF_FOR_STEPS(i, team_) signal[i] = voxel_.y[i] - residual_[i];
    if (!try_move(kS0, allowed, residual_, growth, signal)) return;
    XF_FOR_STEPS(i, team_) residual_[i] = mul_add(signal[i], -growth, residual_[i]);
    s0_ = s0;
  }

  // Its form depends on d as it is when R is proposed. kHuge where R is out of range.
  XF_INLINE float r_prior(float r) const {
    if (settings_.model != 3) return 0;
    if (settings_.r_fudge > 0 && diffusion_.d > kMaxD / 2)
      return r < 1e-8F ? kHuge : settings_.r_fudge * logf(r);
    const float deviation = (r - settings_.r_mean) / settings_.r_std;
    return deviation <= -2 || r <= 1e-8F ? kHuge : deviation * deviation;
  }

  XF_INLINE void move_diffusion(int slot) {
    float allowed = allowance(slot);
    if (allowed == kForbidden) return;
    const float value = proposed(slot);
    const Diffusion trial{slot == kD ? value : diffusion_.d, slot == kDStd ? value : diffusion_.d_std,
                          slot == kR ? value : diffusion_.r};
    float trial_r_prior = r_prior_;
    if (settings_.model == 3) {
      if (slot == kR) trial_r_prior = r_prior(value);
      if (trial_r_prior == kHuge) return;
      allowed -= 4000 * (trial.d - diffusion_.d) + (trial_r_prior - r_prior_);
    }
    if (!note(slot, likelihood_.accept(try_diffusion(trial), allowed))) return;
    adopt_diffusion(trial);
    r_prior_ = trial_r_prior;
  }

  // Computes the whole signal afresh, which also clears the rounding that other moves leave in the residuals.
  XF_INLINE float try_diffusion(const Diffusion& trial) {
    Row& ball = rows_[0];
    Row& mixture = rows_[1];
    Row& contrast = rows_[2];
    const Decay ball_decay = Decay::ball(settings_.model, trial.d, trial.d_std);
    ball_decay.with_form([&](auto form) XF_INLINE_LAMBDA {
      XF_FOR_STEPS(i, team_) {
        ball[i] = fast_exp2(ball_decay.log2_signal(form, voxel_.b[i], voxel_.b[i]));
        mixture[i] = voxel_.measured(team_, job_.volumes, i, mul_add(ball[i], 1 - f0_, f0_));
      }
    });
    const Decay decay = Decay::fibre(settings_.model, trial.d, trial.d_std, trial.r);
    XF_KEEP_LOOP
    for (int k = 0; k < settings_.fibres; ++k) {
      const float fraction = current(fraction_slot(k));
      if (fraction < kFaint) continue;
      compute_contrast(decay, Direction(proposals_.current, k).axis(), ball, contrast);
      const auto stored = team_.stored_row(trial_contrasts_, k);
      XF_FOR_STEPS(i, team_) {
        mixture[i] = mul_add(contrast[i], fraction, mixture[i]);
        stored[i] = contrast[i];
      }
    }
    return misfit(voxel_.y, s0_, mixture);
  }

  // Follows try_diffusion().
  XF_INLINE void adopt_diffusion(const Diffusion& trial) {
    XF_FOR_STEPS(i, team_) residual_[i] = mul_add(rows_[1][i], -s0_, voxel_.y[i]);
    team_.move_row(ball_, rows_[0]);
    exchange(contrasts_, trial_contrasts_);
    diffusion_ = trial;
    fibre_decay_ = Decay::fibre(settings_.model, trial.d, trial.d_std, trial.r);
  }

  XF_INLINE void compute_contrast(const Decay decay, const Vector axis, const Row& ball, Row& contrast) {
    decay.with_form([&](auto form) XF_INLINE_LAMBDA {
      XF_FOR_STEPS(i, team_) {
        const Value along = voxel_.along(axis, i);
        contrast[i] = fast_exp2(decay.log2_signal(form, along * along, voxel_.b[i])) - ball[i];
      }
    });
  }

  // Theta, phi and f. Meanwhile residual_ is that of the signal without this fibre.
  XF_INLINE void move_fibre(int k) {
    const auto stored = team_.stored_row(contrasts_, k);
    Row& contrast = rows_[0];
    Direction direction(proposals_.current, k);
    const Direction trial(proposals_.proposed, k);
    const float fraction = current(fraction_slot(k));
    const float trial_fraction = proposed(fraction_slot(k));
    const float allowed = allowance(fraction_slot(k));
    const bool in_range = allowed != kForbidden && fraction_sum_ - fraction + trial_fraction <= 1;
    float weight = s0_ * visible(fraction);

    if (fraction >= kFaint) {
      XF_FOR_STEPS(i, team_) {
        contrast[i] = stored[i];
        residual_[i] = mul_add(contrast[i], weight, residual_[i]);
      }
      XF_KEEP_LOOP
      for (int slot = theta_slot(k); slot <= phi_slot(k); ++slot) {
        const Direction turned = turn(direction, trial, slot == theta_slot(k));
        compute_contrast(fibre_decay_, turned.axis(), ball_, rows_[1]);
        if (!try_move(slot, allowance(slot), residual_, weight, rows_[1])) continue;
        team_.move_row(contrast, rows_[1]);
        direction = turned;
      }
    } else {
      if (note(theta_slot(k), allowance(theta_slot(k)) > 0)) direction = turn(direction, trial, true);
      if (note(phi_slot(k), allowance(phi_slot(k)) > 0)) direction = turn(direction, trial, false);
      if (!in_range || trial_fraction < kFaint) {
        note(fraction_slot(k), in_range && allowed > 0);
        return;
      }
      compute_contrast(fibre_decay_, direction.axis(), ball_, contrast);
    }

    const float trial_weight = s0_ * visible(trial_fraction);
    if (in_range && try_move(fraction_slot(k), allowed, residual_, trial_weight, contrast)) {
      weight = trial_weight;
      fraction_sum_ += trial_fraction - fraction;
    }
    XF_FOR_STEPS(i, team_) {
      residual_[i] = mul_add(contrast[i], -weight, residual_[i]);
      stored[i] = contrast[i];
    }
  }

  // `from`, with either the theta or the phi of `to`.
  XF_INLINE static Direction turn(Direction from, const Direction& to, bool theta) {
    if (theta) {
      from.sin_theta = to.sin_theta, from.cos_theta = to.cos_theta;
    } else {
      from.sin_phi = to.sin_phi, from.cos_phi = to.cos_phi;
    }
    return from;
  }

  Team& team_;
  const Job& job_;
  const Settings& settings_;
  Voxel<Team> voxel_;
  Proposals proposals_;
  Likelihood<Team> likelihood_;
  Recorder recorder_;

  Row residual_;
  Row ball_;
  Row rows_[3];  // for use within a move
  typename Team::StoredRow contrasts_;
  typename Team::StoredRow trial_contrasts_;

  float s0_;
  float f0_;
  Diffusion diffusion_;
  Decay fibre_decay_{};
  float r_prior_ = 0;
  float fraction_sum_ = 0;      // with f0
  std::uint32_t accepted_ = 0;  // in this sweep, a bit for each slot
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
