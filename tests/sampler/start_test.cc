// The starting fits.
#include <cmath>

#include "tests/sampler/targets.h"

namespace fascicle::xfibres {
namespace {

constexpr double kNoiseless = 1e9;

SyntheticVoxels start_problem(Settings settings, int volumes = 120, bool grad_dev = false) {
  settings.burn_in = 0;
  settings.jumps = settings.sample_every = 1;
  return SyntheticVoxels({settings, shelled_scheme(volumes, true), grad_dev, false, true});
}

class Start : public OnTarget {
 protected:
  static bool matches(const reference::Parameters& start, const reference::Parameters& truth) {
    bool all = std::abs(start.s0 - truth.s0) < 0.5 && std::abs(start.d - truth.d) < 2e-6 &&
               std::abs(start.d_std - truth.d_std) < 5e-6 && std::abs(start.f0 - truth.f0) < 2e-3;
    for (std::size_t k = 0; k < truth.fibres.size(); ++k) {
      all = all && std::abs(start.fibres[k].f - truth.fibres[k].f) < 2e-3 &&
            degrees_between(start.fibres[k], truth.fibres[k]) < 0.05;
    }
    return all;
  }

  // The fits are local, so with several fibres some end in another minimum.
  static void expect_truth_is_found(SyntheticVoxels voxels, int count = 16) {
    const Settings settings = voxels.problem().settings;
    for (int n = 0; n < count; ++n) voxels.add(voxels.tissue(settings.fibres), kNoiseless);
    const std::vector<float> results = fit(voxels);
    int found = 0;
    for (std::size_t n = 0; n < voxels.size(); ++n) {
      found += matches(samples_of(voxels.problem(), results, n).front(), voxels.truths[n]) ? 1 : 0;
    }
    EXPECT_GE(found, settings.fibres == 1 ? count : count * 7 / 8) << "model " << settings.model;
  }
};
RUN_ON_EVERY_TARGET(Start);

TEST_P(Start, EveryFitRecoversNoiselessTruth) {
  for (const bool f0 : {false, true}) {
    for (int fibres = 1; fibres <= (f0 ? 2 : 3); ++fibres) {
      SCOPED_TRACE(testing::Message() << fibres << " fibres, f0 " << f0);
      for (const StartingFit kind : {StartingFit::kFree, StartingFit::kConstrained}) {
        expect_truth_is_found(start_problem({.fibres = fibres, .model = 1, .f0 = f0, .starting_fit = kind}));
      }
      for (const int model : {2, 3})
        expect_truth_is_found(start_problem({.fibres = fibres, .model = model, .f0 = f0}));
    }
  }
}

TEST_P(Start, FitsUseTheCorrectedGradients) {
  expect_truth_is_found(start_problem({.fibres = 2}, 120, true));
}

TEST_P(Start, FitsTakeTheLargestScheme) {
  expect_truth_is_found(start_problem({.fibres = 3}, kMaxVolumes), 4);
}

TEST_P(Start, TensorGivesItsMeanDiffusivityAnisotropyAndAxis) {
  for (int model = 1; model <= 3; ++model) {
    SyntheticVoxels voxels =
        start_problem({.fibres = 2, .model = model, .starting_fit = StartingFit::kTensor});
    // A lone fibre of model 3 is a tensor, whose mean diffusivity is d.
    const reference::Parameters truth{.d = 0.6e-3, .r = 0.25, .s0 = 1500, .fibres = {{0.7, -2.1, 1}}};
    voxels.add(truth, kNoiseless);
    for (std::size_t i = 0; i < voxels.signal.size(); ++i) {
      voxels.signal[i] = static_cast<float>(reference::signal(3, truth, voxels.problem().gradients[i]));
    }
    const reference::Parameters start = samples_of(voxels.problem(), fit(voxels), 0).front();
    EXPECT_NEAR(start.s0, truth.s0, 1);
    EXPECT_NEAR(start.d, model == 2 ? 2 * truth.d : truth.d, 1e-6);
    EXPECT_NEAR(start.fibres[0].f, (1 - truth.r) / std::sqrt(1 + 2 * truth.r * truth.r), 1e-3);
    EXPECT_LT(degrees_between(start.fibres[0], truth.fibres[0]), 0.05);
    EXPECT_FLOAT_EQ(start.fibres[1].f, 0.01F);
  }
}

TEST_P(Start, TauIsThePrecisionOfTheResiduals) {
  SyntheticVoxels voxels =
      start_problem({.fibres = 1, .rician = true, .starting_fit = StartingFit::kTensor}, 1000);
  voxels.add(voxels.tissue(1), 100);
  EXPECT_NEAR(
      samples_of(voxels.problem(), fit(voxels), 0).front().tau * std::pow(voxels.truths[0].s0 / 100, 2), 1,
      0.15);
}

TEST_P(Start, AnF0ThatSwallowsTheSignalIsFittedAgainWithoutIt) {
  SyntheticVoxels voxels = start_problem({.fibres = 1, .model = 1, .f0 = true});
  voxels.add({.d = 1e-3, .f0 = 0.6, .s0 = 1000, .fibres = {{1, 1, 0.2}}}, kNoiseless);
  const reference::Parameters start = samples_of(voxels.problem(), fit(voxels), 0).front();
  EXPECT_FLOAT_EQ(start.f0, 0.001F);
  EXPECT_LT(start.d, 0.5e-3);
}

}  // namespace
}  // namespace fascicle::xfibres
