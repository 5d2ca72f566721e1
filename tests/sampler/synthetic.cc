#include "tests/sampler/synthetic.h"

#include <cmath>
#include <numbers>

namespace fascicle::xfibres {

std::vector<Gradient> shelled_scheme(int volumes, bool jitter) {
  std::vector<Gradient> gradients;
  for (int n = 0; n < volumes; ++n) {
    const reference::Fibre spiral{std::acos((n + 0.5) / volumes),
                                  n * std::numbers::pi * (3 - std::sqrt(5.0))};
    const auto [x, y, z] = spiral.axis();
    const int b = (n % 16 == 0 ? 0 : 1000 * (1 + n % 3)) + (jitter ? 5 * (n % 7 - 3) : 0);
    gradients.push_back({static_cast<float>(jitter && n % 16 == 0 ? 5 : b),
                         {static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)}});
  }
  return gradients;
}

reference::Parameters SyntheticVoxels::tissue(int fibres) {
  const Settings& settings = problem_.settings;
  reference::Parameters p{.d = uniform(0.9e-3, 1.4e-3), .s0 = uniform(2000, 4000)};
  if (settings.model > 1) p.d_std = uniform(0.4e-3, 0.8e-3);
  if (settings.model == 3) p.r = settings.r_mean;
  if (settings.f0) p.f0 = 0.1;
  const double theta = uniform(1.2, 1.9);
  const double phi = uniform(-3, 3);
  const double share = fibres == 1 ? 1.5 : 1;
  p.fibres = {{theta, phi, 0.34 * share},
              {uniform(1.3, 1.8), phi + uniform(1.2, 1.9), 0.23},
              {theta - 1.5, phi, 0.15}};
  p.fibres.resize(fibres);
  return p;
}

void SyntheticVoxels::add(const reference::Parameters& truth, double snr) {
  truths.push_back(truth);
  keys.push_back(random_());
  for (int n = 0; n < 9 && problem_.grad_dev; ++n) grad_dev.push_back(static_cast<float>(uniform(-0.1, 0.1)));
  std::normal_distribution<double> noise(0, truth.s0 / snr);
  for (const Gradient& gradient : gradients_of(size() - 1)) {
    const double real = reference::signal(problem_.settings.model, truth, gradient) + noise(random_);
    signal.push_back(static_cast<float>(std::hypot(real, noise(random_))));
  }
}

VoxelBatch SyntheticVoxels::batch(std::size_t first, std::size_t count) const {
  return {count, &keys[first], &signal[first * problem_.gradients.size()],
          problem_.grad_dev ? &grad_dev[first * 9] : nullptr};
}

std::span<float> SyntheticVoxels::signal_of(std::size_t voxel) {
  return std::span(signal).subspan(voxel * problem_.gradients.size(), problem_.gradients.size());
}

std::vector<Gradient> SyntheticVoxels::gradients_of(std::size_t voxel) const {
  return problem_.grad_dev ? reference::corrected(problem_.gradients, &grad_dev[voxel * 9])
                           : problem_.gradients;
}

}  // namespace fascicle::xfibres
