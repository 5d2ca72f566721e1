#include "gpu/xfibres/summary.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>

namespace fascicle::xfibres {
namespace {

float mean(const float* samples, int count) {
  return static_cast<float>(std::accumulate(samples, samples + count, 0.0) / count);
}

struct Dyad {
  Eigen::Vector3f axis;
  float dispersion;
};

// Axes have no sign, so their mean is the top eigenvector of the mean of v vᵀ.
Dyad mean_axis(const float* theta, const float* phi, int count) {
  Eigen::Matrix3d tensor = Eigen::Matrix3d::Zero();
  for (int s = 0; s < count; ++s) {
    const float polar = theta[s], azimuth = phi[s];
    const Eigen::Vector3d v(std::sin(polar) * std::cos(azimuth), std::sin(polar) * std::sin(azimuth),
                            std::cos(polar));
    tensor.noalias() += v * v.transpose();
  }
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver;
  solver.computeDirect(tensor / tensor.trace());
  return {solver.eigenvectors().col(2).cast<float>(),
          static_cast<float>(std::max(0.0, 1 - solver.eigenvalues()(2)))};
}

}  // namespace

void summarise(const VoxelLayout& layout, float* voxel) {
  const ResultLayout& sampled = layout.sampled();
  const int samples = sampled.samples();
  voxel[layout.fraction_sum()] = 0;
  for (int fibre = 0; fibre < layout.fibres(); ++fibre) {
    const auto place = [&](VoxelLayout::OfFibre what) { return voxel + layout.of_fibre(fibre, what); };
    const float* theta = voxel + sampled.theta(fibre);
    const float* phi = voxel + sampled.phi(fibre);
    const float fraction = mean(voxel + sampled.fraction(fibre), samples);
    *place(VoxelLayout::kMeanTheta) = mean(theta, samples);
    *place(VoxelLayout::kMeanPhi) = mean(phi, samples);
    *place(VoxelLayout::kMeanFraction) = fraction;
    voxel[layout.fraction_sum()] += fraction;

    const Dyad dyad = mean_axis(theta, phi, samples);
    *place(VoxelLayout::kDispersion) = dyad.dispersion;
    const bool present = fraction >= kFibreThreshold;
    const float first_fraction = voxel[layout.of_fibre(0, VoxelLayout::kMeanFraction)];
    for (int axis = 0; axis < 3; ++axis) {
      place(VoxelLayout::kDyad)[axis] = dyad.axis[axis];
      place(VoxelLayout::kDyadIfPresent)[axis] = present ? dyad.axis[axis] : 0;
      place(VoxelLayout::kDyadScaled)[axis] = present ? dyad.axis[axis] * fraction / first_fraction : 0;
    }
  }
}

}  // namespace fascicle::xfibres
