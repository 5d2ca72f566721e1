// The chain, against the plain reference and against the truth.
#include <algorithm>
#include <cmath>

#include "tests/sampler/targets.h"

namespace fascicle::xfibres {
namespace {

using Samples = std::vector<reference::Parameters>;

bool close(double a, double b, double floor) { return std::abs(a - b) <= 1e-3 * std::abs(b) + floor; }

bool same_path(const Samples& tuned, const Samples& plain) {
  double s0 = 0;
  double tau = 0;
  for (std::size_t s = 0; s < plain.size(); ++s) {
    const reference::Parameters& a = tuned[s];
    const reference::Parameters& b = plain[s];
    if (!close(a.d, b.d, 0) || !close(a.d_std, b.d_std, 1e-8) || !close(a.r, b.r, 1e-5) ||
        !close(a.f0, b.f0, 1e-5)) {
      return false;
    }
    for (std::size_t k = 0; k < b.fibres.size(); ++k) {
      if (!close(a.fibres[k].f, b.fibres[k].f, 1e-5) || degrees_between(a.fibres[k], b.fibres[k]) > 0.1)
        return false;
    }
    s0 += b.s0 / static_cast<double>(plain.size());
    tau += b.tau / static_cast<double>(plain.size());
  }
  return close(tuned[0].s0, s0, 0) && close(tuned[0].tau, tau, 0);
}

class Chain : public OnTarget {
 protected:
  struct Replay {
    int volumes = 45;
    bool grad_dev = false;
    double d = 0;  // of the tissue, if not the usual
    int sweeps = 40;
    int adapt_every = 6;
    int voxels = 12;
  };

  // With the same start and random numbers, the tuned chain must take the reference's every step.
  // Rounding tips a close decision now and then, after which two paths part for good.
  static std::vector<float> expect_reference_path(Settings settings, const Replay& replay) {
    settings.burn_in = 3;
    settings.jumps = replay.sweeps - settings.burn_in;
    settings.sample_every = 2;
    settings.update_proposal_every = replay.adapt_every;
    SyntheticVoxels voxels({settings, shelled_scheme(replay.volumes), replay.grad_dev, true});
    for (int n = 0; n < replay.voxels; ++n) {
      reference::Parameters truth = voxels.tissue(1 + n % 3);
      if (replay.d > 0) truth.d = replay.d;
      voxels.add(truth, 100 / std::sqrt(replay.volumes));
    }
    Problem start_only = voxels.problem();
    start_only.start_only = true;
    const std::vector<float> starts = fit_all(*sampler_on(GetParam(), start_only), voxels);
    std::vector<float> results = fit(voxels);
    int alike = 0;
    for (std::size_t n = 0; n < voxels.size(); ++n) {
      const Samples plain = reference::run_chain(settings, voxels.gradients_of(n), voxels.signal_of(n),
                                                 voxels.keys[n], samples_of(start_only, starts, n).front());
      alike += same_path(samples_of(voxels.problem(), results, n), plain) ? 1 : 0;
    }
    EXPECT_GE(alike, replay.voxels * 3 / 4);
    return results;
  }
};
RUN_ON_EVERY_TARGET(Chain);

TEST_P(Chain, FollowsTheReferenceInEveryModel) {
  for (int model = 1; model <= 3; ++model) {
    for (const bool rician : {false, true}) {
      SCOPED_TRACE(testing::Message() << "model " << model << ", Rician " << rician);
      expect_reference_path({.model = model, .rician = rician}, {.grad_dev = rician});
    }
  }
}

TEST_P(Chain, FollowsTheReferenceUnderEveryPrior) {
  expect_reference_path({.ard = Ard::kNone}, {});
  expect_reference_path({.ard = Ard::kAll, .ard_weight = 0.5}, {});
  expect_reference_path({.f0 = true}, {});
  expect_reference_path({.model = 1, .ard_weight = 2, .f0 = true, .ard_f0 = true}, {});
  expect_reference_path({.model = 3, .r_mean = 0.6F, .r_std = 0.4F}, {});
  expect_reference_path({.model = 3, .r_fudge = 0.7F}, {.d = 2.5e-3});
}

TEST_P(Chain, FollowsTheReferenceWithOneToFiveFibres) {
  for (int fibres = 1; fibres <= kMaxFibres; ++fibres) {
    SCOPED_TRACE(fibres);
    expect_reference_path({.fibres = fibres}, {});
  }
}

TEST_P(Chain, FollowsTheReferenceWithAnyNumberOfVolumes) {
  for (const int volumes : {13, 32, 65, 129, 200, 288, 289, 385, 1001, kMaxVolumes}) {
    SCOPED_TRACE(volumes);
    expect_reference_path({.fibres = 2}, {.volumes = volumes, .sweeps = volumes > 300 ? 8 : 16, .voxels = 4});
  }
  for (const int volumes : {270, 300}) {
    SCOPED_TRACE(volumes);
    expect_reference_path({.model = 3, .rician = true}, {.volumes = volumes, .sweeps = 8, .voxels = 4});
  }
}

TEST_P(Chain, FollowsTheReferenceWhileFibresFadeAway) {
  const std::vector<float> results =
      expect_reference_path({.model = 1, .ard_weight = 2}, {.volumes = 30, .sweeps = 120, .adapt_every = 3});
  EXPECT_GT(std::ranges::count_if(results, [](float x) { return x > 0 && x < 1e-6F; }), 20);
}

bool near_truth(const reference::Parameters& sample, const reference::Parameters& truth) {
  bool all = std::abs(sample.d - truth.d) < 1e-4 && std::abs(sample.s0 - truth.s0) < 40;
  for (std::size_t k = 0; k < sample.fibres.size(); ++k) {
    const bool present = k < truth.fibres.size();
    all = all && std::abs(sample.fibres[k].f - (present ? truth.fibres[k].f : 0)) < 0.03 &&
          (!present || degrees_between(sample.fibres[k], truth.fibres[k]) < 5);
  }
  return all;
}

TEST_P(Chain, RecoversKnownCrossingsAndDropsAbsentFibres) {
  for (int fibres = 1; fibres <= 3; ++fibres) {
    SyntheticVoxels voxels({{}, shelled_scheme(288)});
    for (int n = 0; n < 8; ++n) voxels.add(voxels.tissue(fibres), 60);
    const std::vector<float> results = fit(voxels);
    int right = 0;
    for (std::size_t n = 0; n < voxels.size(); ++n) {
      right += std::ranges::all_of(samples_of(voxels.problem(), results, n),
                                   [&](const auto& sample) { return near_truth(sample, voxels.truths[n]); });
    }
    // Now and then a fit splits a fibre between two sticks, which the chain is slow to join.
    EXPECT_GE(right, 6) << fibres << " fibres";
  }
}

TEST_P(Chain, AnAbsentFibrePointsEverywhereThoughItsStepsAreHuge) {
  // Adapting this often takes phi's step to its limit of 1e10 within the burn-in.
  SyntheticVoxels voxels({{.fibres = 2,
                           .model = 1,
                           .ard_weight = 3,
                           .burn_in = 2000,
                           .jumps = 8000,
                           .sample_every = 4,
                           .update_proposal_every = 10},
                          shelled_scheme(32)});
  voxels.add(voxels.tissue(1), 50);
  const Samples samples = samples_of(voxels.problem(), fit(voxels), 0);
  for (int axis = 0; axis < 3; ++axis) {
    // Each coordinate of a uniform direction is uniform.
    std::array<int, 4> quarters{};
    for (const reference::Parameters& sample : samples) {
      ++quarters[std::min(3, static_cast<int>(2 * (sample.fibres[1].axis()[axis] + 1)))];
    }
    for (const int count : quarters) EXPECT_NEAR(count, 500, 80);
  }
}

}  // namespace
}  // namespace fascicle::xfibres
