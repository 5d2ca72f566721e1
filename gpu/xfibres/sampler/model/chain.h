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

// The signals of the ball and of each fibre. Each has two rows, and to adopt a trial is to flip a bit.
template <typename Team>
class Signals {
 public:
  using StoredRow = typename Team::StoredRow;
  static constexpr int kBall = -1;  // fibres count from 0

  static constexpr int rows(const Settings& settings) { return 2 * (settings.fibres + 1); }

  XF_INLINE Signals(Team& team, int fibres) : team_(team), rows_(team.new_stored_rows(2 * (fibres + 1))) {}

  struct Pair {
    StoredRow current, trial;
  };

  XF_INLINE Pair of(int k) const {
    const int side = static_cast<int>(sides_ >> (k + 1) & 1U);
    return {team_.stored_row(rows_, 2 * k + 2 + side), team_.stored_row(rows_, 2 * k + 3 - side)};
  }
  XF_INLINE void adopt(int k, Pair& pair) {
    sides_ ^= 2U << k;
    exchange(pair.current, pair.trial);
  }
  XF_INLINE void adopt_all() { sides_ = ~sides_; }

 private:
  Team& team_;
  StoredRow rows_;
  unsigned sides_ = 0;
};

// The residuals and the compartments' signals are kept, so a move computes only what it changes. In the
// padding every signal is 1, which leaves the residuals zero there. `Curve` is Decay or a stand-in.
template <typename Team, typename Curve = Decay>
class Chain {
 public:
  static constexpr int kRows = Voxel<Team>::kRows + 2;

  XF_FUNCTION Chain(Team& team, const Job& job, std::size_t index, const Slots& start)
      : team_(team),
        job_(job),
        settings_(job.settings),
        voxel_(team, job, index),
        proposals_(settings_, job.voxels.keys[index], start),
        likelihood_(job, start.get(kTau)),
        recorder_(job, index, team.leads()),
        residual_(team.new_row()),
        trial_(team.new_row()),
        signals_(team, settings_.fibres),
        s0_(start.get(kS0)),
        f0_(start.get(kF0)),
        diffusion_{start.get(kD), start.get(kDStd), start.get(kR)} {}

  XF_FUNCTION void run() {
    sum_fractions();
    likelihood_.start_from(team_, voxel_.y, trial_, compute_afresh(diffusion_, fibre_curve_));
    team_.move_row(residual_, trial_);
    signals_.adopt_all();
    r_prior_ = r_prior(diffusion_.r);

    const int sweeps = settings_.burn_in + job_.layout.samples() * settings_.sample_every;
    int next_sample = settings_.burn_in + settings_.sample_every;
    int next_adaptation = settings_.update_proposal_every;
    for (int number = 1; number <= sweeps; ++number) {
      if (!job_.start_only) sweep(number);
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
  using StoredRow = typename Team::StoredRow;
  using Pair = typename Signals<Team>::Pair;
  static constexpr int kBall = Signals<Team>::kBall;

  // A fibre below this fraction changes the energy by less than its rounding. It still moves, under its
  // priors, but counts as ball, and its signal is not kept up.
  static constexpr float kFaint = 1e-6F;
  static constexpr float kFull = 1 - kMaxFibres * kFaint;  // leaves room for faint fibres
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

    XF_INLINE Vector axis(float length) const {
      return {length * sin_theta * cos_phi, length * sin_theta * sin_phi, length * cos_theta};
    }
    // With either the theta or the phi of `to`.
    XF_INLINE Direction turned(const Direction& to, bool theta) const {
      Direction result = *this;
      if (theta) {
        result.sin_theta = to.sin_theta, result.cos_theta = to.cos_theta;
      } else {
        result.sin_phi = to.sin_phi, result.cos_phi = to.cos_phi;
      }
      return result;
    }

    float sin_theta, cos_theta, sin_phi, cos_phi;
  };

  XF_INLINE void sweep(int number) {
    proposals_.draw(number);
    accepted_ = 0;
    if (settings_.f0) move_f0();
    if (settings_.rician) move_tau();
    // Model 1 has d; model 2 adds its spread; model 3 adds R.
    XF_KEEP_LOOP
    for (int slot = kD; slot < kD + settings_.model; ++slot) move_diffusion(slot);
    move_s0();
    XF_KEEP_LOOP
    for (int k = 0; k < settings_.fibres; ++k) {
      if (unanimous(current(fraction_slot(k)) < kFaint)) {
        move_faint_fibre(k);
      } else {
        move_fraction(k, turn_fibre(k));
      }
    }
    proposals_.settle(accepted_);
    if (number % 16 == 0) sum_fractions();  // before rounding builds up
  }

  XF_INLINE void sum_fractions() {
    fraction_sum_ = f0_;
    XF_KEEP_LOOP
    for (int k = 0; k < settings_.fibres; ++k) fraction_sum_ += visible(current(fraction_slot(k)));
  }

  XF_INLINE float current(int slot) const { return proposals_.current.value.get(slot); }
  XF_INLINE float proposed(int slot) const { return proposals_.proposed.value.get(slot); }
  XF_INLINE float allowance(int slot) const { return proposals_.allowance.get(slot); }

  XF_INLINE bool note(int slot, bool accepted) {
    if (accepted) accepted_ |= 1U << static_cast<unsigned>(slot);
    return accepted;
  }

  // Sets the trial residuals to residual_at(step).
  template <typename Residual>
  XF_INLINE Squares set_trial(Residual residual_at) {
    Squares squares;
    XF_FOR_STEPS(i, team_) {
      const Value residual = residual_at(i);
      trial_[i] = residual;
      squares.add_product(residual, residual);
    }
    return squares;
  }

  XF_INLINE bool accept_trial(int slot, float allowed, const Squares& squares) {
    return note(slot, likelihood_.accept(team_, voxel_.y, trial_, squares, allowed));
  }

  XF_INLINE bool adopt_trial(int slot, float allowed, const Squares& squares) {
    if (!accept_trial(slot, allowed, squares)) return false;
    team_.move_row(residual_, trial_);
    return true;
  }

  // Tries to hand a share of the ball to the compartment whose signal is signal_at(step).
  template <typename Signal>
  XF_INLINE bool move_share(int slot, float change, Signal signal_at) {
    const float allowed = allowance(slot);
    if (unanimous(allowed == kForbidden || fraction_sum_ + change > kFull)) return false;
    const StoredRow ball = signals_.of(kBall).current;
    const float weight = s0_ * change;
    const Squares squares = set_trial(
        [&](int i) XF_INLINE_LAMBDA { return mul_add(ball[i] - signal_at(i), weight, residual_[i]); });
    if (!adopt_trial(slot, allowed, squares)) return false;
    fraction_sum_ += change;
    return true;
  }

  XF_INLINE void move_f0() {
    const float f0 = proposed(kF0);
    if (move_share(kF0, f0 - f0_, [](int) XF_INLINE_LAMBDA { return splat(1.0F); })) f0_ = f0;
  }

  XF_INLINE void move_fraction(int k, StoredRow signal) {
    const int slot = fraction_slot(k);
    move_share(slot, visible(proposed(slot)) - visible(current(slot)),
               [&](int i) XF_INLINE_LAMBDA { return signal[i]; });
  }

  XF_INLINE void move_tau() {
    if (unanimous(allowance(kTau) == kForbidden)) return;
    const float gain = static_cast<float>(job_.volumes) * logf(proposed(kTau) / current(kTau));
    likelihood_.set_tau(proposed(kTau));
    const Squares squares = set_trial([&](int i) XF_INLINE_LAMBDA { return residual_[i]; });
    if (!accept_trial(kTau, allowance(kTau) + gain, squares)) likelihood_.set_tau(current(kTau));
  }

  XF_INLINE void move_s0() {
    const float allowed = allowance(kS0);
    if (unanimous(allowed == kForbidden)) return;
    const float s0 = proposed(kS0);
    const float growth = (s0 - s0_) / s0_;
    const Squares squares = set_trial(
        [&](int i) XF_INLINE_LAMBDA { return mul_add(residual_[i] - voxel_.y[i], growth, residual_[i]); });
    if (adopt_trial(kS0, allowed, squares)) s0_ = s0;
  }

  // Its form depends on d as it is when R is proposed. kHuge where R is out of range.
  XF_INLINE float r_prior(float r) const {
    if (settings_.model != 3) return 0;
    if (settings_.r_fudge > 0 && diffusion_.d > kMaxD / 2) {
      return r < 1e-8F ? kHuge : settings_.r_fudge * logf(r);
    }
    const float deviation = (r - settings_.r_mean) / settings_.r_std;
    return deviation <= -2 || r <= 1e-8F ? kHuge : deviation * deviation;
  }

  XF_INLINE void move_diffusion(int slot) {
    float allowed = allowance(slot);
    if (unanimous(allowed == kForbidden)) return;
    const float value = proposed(slot);
    if (slot == kDStd && unanimous(larger(value, diffusion_.d_std) < kLeastSpread)) {  // the signal stays
      if (note(slot, allowed > 0)) diffusion_.d_std = value;
      return;
    }
    const Diffusion trial{slot == kD ? value : diffusion_.d, slot == kDStd ? value : diffusion_.d_std,
                          slot == kR ? value : diffusion_.r};
    float trial_r_prior = r_prior_;
    if (settings_.model == 3) {
      if (slot == kR) trial_r_prior = r_prior(value);
      if (unanimous(trial_r_prior == kHuge)) return;
      allowed -= 4000 * (trial.d - diffusion_.d) + (trial_r_prior - r_prior_);
    }
    Curve curve;
    if (!adopt_trial(slot, allowed, compute_afresh(trial, curve))) return;
    signals_.adopt_all();
    diffusion_ = trial;
    fibre_curve_ = curve;
    r_prior_ = trial_r_prior;
  }

  // Makes a trial of all signals and the residuals, which also clears the rounding that other moves leave in
  // them. Sets `curve` to the fibres'.
  XF_INLINE Squares compute_afresh(const Diffusion& diffusion, Curve& curve) {
    curve = Curve::prepare(Decay::gamma(diffusion.d, diffusion.d_std), voxel_.reach);
    const StoredRow ball = signals_.of(kBall).trial;
    const float ball_weight = s0_ * (1 - fraction_sum_);
    const float stretch = curve.stretch;
    curve.with_signal(false, [&](auto signal) XF_INLINE_LAMBDA {
      XF_FOR_STEPS(i, team_) {
        const Value value = signal(voxel_.root_b[i] * stretch, voxel_.root_b[i]);
        ball[i] = value;
        trial_[i] = mul_add(value, -ball_weight, voxel_.y[i]);
      }
    });
    if (settings_.f0) XF_FOR_STEPS(i, team_) trial_[i] -= s0_ * f0_;

    if (settings_.model == 3) curve = Curve::prepare(Decay::zeppelin(diffusion.d, diffusion.r), voxel_.reach);
    XF_KEEP_LOOP
    for (int k = 0; k < settings_.fibres; ++k) {
      const float fraction = current(fraction_slot(k));
      if (unanimous(fraction < kFaint)) continue;
      const float weight = s0_ * fraction;
      compute_fibre(signals_.of(k).trial, curve, Direction(proposals_.current, k),
                    [&](int i, Value signal)
                        XF_INLINE_LAMBDA { trial_[i] = mul_add(signal, -weight, trial_[i]); });
    }
    team_.clear_padding(trial_, job_.volumes);
    return set_trial([&](int i) XF_INLINE_LAMBDA { return trial_[i]; });
  }

  // Fills `row` with a fibre's signal, and calls use(step, signal) on the way.
  template <typename Use>
  XF_INLINE void compute_fibre(StoredRow row, const Curve& curve, const Direction& direction, Use use) {
    const Vector axis = direction.axis(curve.stretch);
    curve.with_signal(settings_.model == 3, [&](auto signal) XF_INLINE_LAMBDA {
      XF_FOR_STEPS(i, team_) {
        const Value value = signal(voxel_.along(axis, i), voxel_.root_b[i]);
        row[i] = value;
        use(i, value);
      }
    });
  }

  XF_INLINE void add_to_residuals(StoredRow signal, float weight) {
    XF_FOR_STEPS(i, team_) residual_[i] = mul_add(signal[i], weight, residual_[i]);
  }

  // The moves of theta and phi, during which the residuals are those without this fibre. Returns its signal.
  XF_INLINE StoredRow turn_fibre(int k) {
    Pair rows = signals_.of(k);
    Direction direction(proposals_.current, k);
    const Direction proposal(proposals_.proposed, k);
    const float weight = s0_ * current(fraction_slot(k));
    add_to_residuals(rows.current, weight);
    XF_KEEP_LOOP
    for (int slot = theta_slot(k); slot <= phi_slot(k); ++slot) {
      const float allowed = allowance(slot);
      const Direction turned = direction.turned(proposal, slot == theta_slot(k));
      Squares squares;
      compute_fibre(rows.trial, fibre_curve_, turned, [&](int i, Value signal) XF_INLINE_LAMBDA {
        const Value residual = mul_add(signal, -weight, residual_[i]);
        if (settings_.rician) trial_[i] = residual;
        squares.add_product(residual, residual);
      });
      if (!accept_trial(slot, allowed, squares)) continue;
      signals_.adopt(k, rows);
      direction = turned;
    }
    add_to_residuals(rows.current, -weight);
    return rows.current;
  }

  XF_INLINE void move_faint_fibre(int k) {
    const int slot = fraction_slot(k);
    const bool new_theta = note(theta_slot(k), allowance(theta_slot(k)) > 0);
    const bool new_phi = note(phi_slot(k), allowance(phi_slot(k)) > 0);
    if (unanimous(proposed(slot) < kFaint)) {
      note(slot, allowance(slot) > 0);
      return;
    }
    Direction direction(proposals_.current, k);
    const Direction proposal(proposals_.proposed, k);
    if (new_theta) direction = direction.turned(proposal, true);
    if (new_phi) direction = direction.turned(proposal, false);
    const StoredRow signal = signals_.of(k).current;
    compute_fibre(signal, fibre_curve_, direction, [](int, Value) XF_INLINE_LAMBDA {});
    move_fraction(k, signal);
  }

  Team& team_;
  const Job& job_;
  const Settings& settings_;
  Voxel<Team> voxel_;
  Proposals proposals_;
  Likelihood<Team> likelihood_;
  Recorder recorder_;

  Row residual_;
  Row trial_;  // the residuals that a move would leave
  Signals<Team> signals_;

  float s0_;
  float f0_;
  Diffusion diffusion_;
  Curve fibre_curve_{};
  float r_prior_ = 0;
  float fraction_sum_ = 0;      // of f0 and the visible fibres
  std::uint32_t accepted_ = 0;  // in this sweep, a bit for each slot
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
