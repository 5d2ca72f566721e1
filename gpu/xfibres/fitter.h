// Keeps every processor's sampler fed with voxels, and summarises what comes back.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gpu/runtime/processors.h"
#include "gpu/xfibres/subject.h"
#include "gpu/xfibres/summary.h"

namespace fascicle::xfibres {

struct Fit {
  Planes planes;  // as VoxelLayout orders them
  // Voxels with a value that is not finite, or with no positive signal. They are zero in every plane.
  std::size_t unusable = 0;
  std::string processors;  // "CPU (AVX2), 16 threads"
};

class Fitter {
 public:
  // Starts the devices, which is slow enough to be worth overlapping with reading.
  Fitter(const Problem& problem, std::optional<Device> device, int threads);

  // `voxels` are the grid indices of the measured voxels, which key their random numbers.
  Fit fit(const Measurements& measurements, std::span<const std::uint32_t> voxels);

 private:
  std::string describe_processors() const;

  VoxelLayout layout_;
  Processors processors_;
  std::vector<std::unique_ptr<Sampler>> samplers_;  // one for each worker
};

}  // namespace fascicle::xfibres
