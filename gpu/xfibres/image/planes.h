// Images with only their masked voxels, as this program holds them in memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "gpu/runtime/threads.h"

namespace fascicle::xfibres {

// The grid index of each masked voxel, rising; x runs fastest.
using Mask = std::vector<std::uint32_t>;

// The places in the mask of those voxels that lie in a stretch of the grid.
Block masked_within(const Mask& mask, Block grid_voxels);

// One plane of floats for each volume, with one float for each masked voxel. They start unset.
class Planes {
 public:
  Planes() = default;
  Planes(std::size_t count, std::size_t voxels);

  std::size_t count() const { return count_; }
  std::size_t voxels() const { return voxels_; }
  std::span<float> operator[](std::size_t plane) { return {values_.get() + plane * voxels_, voxels_}; }
  std::span<const float> operator[](std::size_t plane) const {
    return {values_.get() + plane * voxels_, voxels_};
  }

 private:
  struct Free {
    void operator()(float* values) const { std::free(values); }
  };

  std::size_t count_ = 0;
  std::size_t voxels_ = 0;
  std::unique_ptr<float, Free> values_;
};

}  // namespace fascicle::xfibres
