// A fixture that runs a test on each instruction set and on the GPU, skipping those that are absent.
#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/sampler/synthetic.h"

namespace fascicle::xfibres {

enum class Target { kBaseline, kAvx2, kAvx512, kGpu };

std::unique_ptr<Sampler> sampler_on(Target target, const Problem& problem);

// Every voxel's floats. Those that the sampler leaves unwritten are not numbers.
std::vector<float> fit_all(Sampler& sampler, const SyntheticVoxels& voxels);

// One voxel's samples. S0 and tau are their means, and so are the other scalars without scalar_samples.
std::vector<reference::Parameters> samples_of(const Problem& problem, const std::vector<float>& results,
                                              std::size_t voxel);

double degrees_between(const reference::Fibre& a, const reference::Fibre& b);

class OnTarget : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;
  static std::vector<float> fit(const SyntheticVoxels& voxels) {
    return fit_all(*sampler_on(GetParam(), voxels.problem()), voxels);
  }
};

void PrintTo(Target target, std::ostream* out);

#define RUN_ON_EVERY_TARGET(suite)                                                                           \
  INSTANTIATE_TEST_SUITE_P(, suite,                                                                          \
                           testing::Values(Target::kBaseline, Target::kAvx2, Target::kAvx512, Target::kGpu), \
                           testing::PrintToStringParamName())

}  // namespace fascicle::xfibres
