#include "gpu/xfibres/image/planes.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace fascicle::xfibres {

Block masked_within(const Mask& mask, Block grid_voxels) {
  const std::size_t first = std::ranges::lower_bound(mask, grid_voxels.first) - mask.begin();
  const std::size_t end = std::ranges::lower_bound(mask, grid_voxels.end()) - mask.begin();
  return {first, end - first};
}

Planes::Planes(std::size_t count, std::size_t voxels) : count_(count), voxels_(voxels) {
  // A voxel's values lie a plane apart, so with small pages each would cost a miss in the TLB.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t bytes = (count * voxels * sizeof(float) / kHugePage + 1) * kHugePage;
  values_.reset(static_cast<float*>(std::aligned_alloc(kHugePage, bytes)));
  if (!values_) throw std::bad_alloc();
  ::madvise(values_.get(), bytes - kHugePage, MADV_HUGEPAGE);
}

}  // namespace fascicle::xfibres
