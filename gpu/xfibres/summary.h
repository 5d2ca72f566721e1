// What is derived from one voxel's samples: means, and the mean axis of each fibre.
#pragma once

#include "gpu/xfibres/sampler/sampler.h"

namespace fascicle::xfibres {

// A fibre with a smaller mean fraction counts as absent.
inline constexpr double kFibreThreshold = 0.05;

// A voxel's floats: the sampler's result, and then its summary. Float n of all voxels makes plane n.
class VoxelLayout {
 public:
  enum OfFibre {
    kMeanTheta,
    kMeanPhi,
    kMeanFraction,
    kDispersion,
    kDyad,                             // three floats, like the next two
    kDyadIfPresent = kDyad + 3,        // zero below kFibreThreshold
    kDyadScaled = kDyadIfPresent + 3,  // the same, times the fraction relative to the first fibre's
    kFloatsPerFibre = kDyadScaled + 3,
  };

  explicit VoxelLayout(const Problem& problem)
      : sampled_(problem.layout()), fibres_(problem.settings.fibres) {}

  const ResultLayout& sampled() const { return sampled_; }
  int fibres() const { return fibres_; }
  int fraction_sum() const { return sampled_.floats_per_voxel(); }
  int of_fibre(int fibre, OfFibre what) const { return fraction_sum() + 1 + fibre * kFloatsPerFibre + what; }
  int floats() const { return of_fibre(fibres_, kMeanTheta); }

 private:
  ResultLayout sampled_;
  int fibres_;
};

// Fills in the summary of a voxel whose sampled floats are set.
void summarise(const VoxelLayout& layout, float* voxel);

}  // namespace fascicle::xfibres
