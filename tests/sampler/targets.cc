#include "tests/sampler/targets.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "gpu/runtime/gpus.h"

namespace fascicle::xfibres {

std::unique_ptr<Sampler> sampler_on(Target target, const Problem& problem) {
  return target == Target::kGpu ? make_sampler(problem, Device::kGpu, 0)
                                : make_cpu_sampler(problem, static_cast<InstructionSet>(target));
}

std::vector<float> fit_all(Sampler& sampler, const SyntheticVoxels& voxels) {
  std::vector<float> results(voxels.size() * voxels.problem().layout().floats_per_voxel(), NAN);
  sampler.fit(voxels.batch(0, voxels.size()), results.data());
  return results;
}

std::vector<reference::Parameters> samples_of(const Problem& problem, const std::vector<float>& results,
                                              std::size_t voxel) {
  const ResultLayout layout = problem.layout();
  const float* result = &results[voxel * layout.floats_per_voxel()];
  std::vector<reference::Parameters> samples;
  for (int s = 0; s < layout.samples(); ++s) {
    const auto scalar = [&](ResultLayout::Quantity quantity) {
      return result[layout.scalar_samples() ? layout.samples_of(quantity) + s : layout.mean(quantity)];
    };
    samples.push_back({scalar(ResultLayout::kD), scalar(ResultLayout::kDStd), scalar(ResultLayout::kR),
                       scalar(ResultLayout::kF0), result[layout.mean(ResultLayout::kS0)],
                       result[layout.mean(ResultLayout::kTau)]});
    for (int k = 0; k < problem.settings.fibres; ++k) {
      samples.back().fibres.push_back(
          {result[layout.theta(k) + s], result[layout.phi(k) + s], result[layout.fraction(k) + s]});
    }
  }
  return samples;
}

double degrees_between(const reference::Fibre& a, const reference::Fibre& b) {
  const auto axis = a.axis();
  const double cosine = std::inner_product(axis.begin(), axis.end(), b.axis().begin(), 0.0);
  return std::acos(std::min(1.0, std::abs(cosine))) * 180 / std::numbers::pi;
}

void OnTarget::SetUp() {
  if (GetParam() == Target::kGpu) {
    static const GpuSurvey survey = survey_gpus();
    if (survey.usable.empty()) GTEST_SKIP() << "no GPU: " << survey.obstacles.front();
  } else if (static_cast<InstructionSet>(GetParam()) > best_instruction_set()) {
    GTEST_SKIP() << "this processor lacks the instruction set";
  }
}

void PrintTo(Target target, std::ostream* out) {
  *out << std::array{"Baseline", "Avx2", "Avx512", "Gpu"}[static_cast<int>(target)];
}

}  // namespace fascicle::xfibres
