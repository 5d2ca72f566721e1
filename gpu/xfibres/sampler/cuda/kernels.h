// Launches the starting fits and the chains, one block of threads for each voxel.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <vector>

#include "gpu/xfibres/sampler/job.h"

namespace fascicle::xfibres {

struct Workspace;

class GpuKernels {
 public:
  // `shared_bytes` is the most shared memory that a block can have on this card.
  GpuKernels(const Job& job, std::size_t shared_bytes);

  // Of device memory for each voxel: its start, and any scratch that does not fit in shared memory.
  std::size_t work_floats() const;

  cudaError_t launch(const Job& job, float* work, cudaStream_t stream) const;

 private:
  struct Stage {
    std::size_t scratch_bytes() const;

    void (*kernel)(Job, Workspace);
    int warps;
    int steps;  // measurements for each thread
    int rows;   // of scratch
  };

  std::size_t shared_bytes_;
  std::vector<Stage> stages_;  // kernels, in their order
};

}  // namespace fascicle::xfibres
