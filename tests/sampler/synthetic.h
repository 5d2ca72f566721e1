// Seeded voxels with known parameters, for the sampler's tests and benchmark.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "tests/sampler/reference.h"

namespace fascicle::xfibres {

// As in the Human Connectome Project: b = 0 in every 16th volume, and b = 1000, 2000 and 3000 in turn
// between. With `jitter` each b is off by up to 15, and none is zero.
std::vector<Gradient> shelled_scheme(int volumes, bool jitter = false);

class SyntheticVoxels {
 public:
  explicit SyntheticVoxels(Problem problem) : problem_(std::move(problem)) {}

  // Typical brain tissue in the problem's model, with up to three well separated fibres.
  reference::Parameters tissue(int fibres);
  // With Rician noise of S0 / snr, and a random grad_dev if the problem has one.
  void add(const reference::Parameters& truth, double snr);

  const Problem& problem() const { return problem_; }
  std::size_t size() const { return keys.size(); }
  VoxelBatch batch(std::size_t first, std::size_t count) const;
  std::span<float> signal_of(std::size_t voxel);
  std::vector<Gradient> gradients_of(std::size_t voxel) const;

  std::vector<reference::Parameters> truths;
  std::vector<std::uint64_t> keys;
  std::vector<float> signal;
  std::vector<float> grad_dev;

 private:
  double uniform(double low, double high) { return std::uniform_real_distribution(low, high)(random_); }

  Problem problem_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

}  // namespace fascicle::xfibres
