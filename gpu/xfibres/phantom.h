// A synthetic brain with known fibres: three bending bundles that cross in twos and threes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "gpu/xfibres/image/header.h"
#include "gpu/xfibres/image/planes.h"
#include "gpu/xfibres/sampler/sampler.h"

namespace fascicle::xfibres {

inline constexpr int kPhantomFibres = 3;

// The images that hold a phantom's truth.
inline constexpr const char* kTruthFractions = "truth_f";         // one volume for each fibre
inline constexpr const char* kTruthDirections = "truth_dirs";     // x, y and z of each fibre
inline constexpr const char* kTruthDiffusivity = "truth_d_dstd";  // mean and standard deviation

// One voxel's parameters in model 2. Fibres are ordered by falling fraction, and absent ones are zero.
struct Tissue {
  float s0;
  std::array<float, 2> diffusivity;  // mean and standard deviation, mm²/s
  std::array<float, kPhantomFibres> fractions;
  std::array<float, 3 * kPhantomFibres> directions;
  std::array<float, 9> grad_dev;
};

struct PhantomRecipe {
  std::array<std::int64_t, 3> size = {20, 20, 10};
  std::size_t voxels = 0;  // in the mask; at most the grid's
  int volumes = 288;
  float snr = 30;  // of the mean S0
  std::uint64_t seed = 1;
  bool grad_dev = false;
};

class Phantom {
 public:
  explicit Phantom(const PhantomRecipe& recipe);

  const Grid& grid() const { return grid_; }
  const Mask& mask() const { return mask_; }
  const std::vector<Gradient>& gradients() const { return gradients_; }

  // `voxel` is a place in the mask.
  const Tissue& tissue(std::size_t voxel) const { return tissues_[voxel]; }
  // With Rician noise that depends on the seed, the voxel and the volume alone.
  float measurement(std::size_t voxel, std::size_t volume) const;

 private:
  PhantomRecipe recipe_;
  Grid grid_;
  Mask mask_;
  std::vector<Gradient> gradients_;
  std::vector<Tissue> tissues_;
};

}  // namespace fascicle::xfibres
