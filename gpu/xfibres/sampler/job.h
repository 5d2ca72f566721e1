// What a device needs to fit some voxels. Plain data, whose pointers are valid on that device.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/xfibres/sampler/sampler.h"

namespace fascicle::xfibres {

struct Job {
  Settings settings;
  ResultLayout layout;
  int volumes;
  bool start_only;
  const float* gradients;  // [3][volumes]: each direction times the root of its b-value
  VoxelBatch voxels;
  float* results;
};

// Checks the problem. The pointers are left null.
Job make_job(const Problem& problem);
std::vector<float> scaled_gradients(const Problem& problem);

}  // namespace fascicle::xfibres
