#include "gpu/xfibres/sampler/cuda/kernels.h"

#include <algorithm>

#include "gpu/xfibres/sampler/model/chain.h"
#include "gpu/xfibres/sampler/model/start.h"

namespace fascicle::xfibres {

struct Workspace {
  template <int kSteps>
  __device__ GpuTeam<kSteps> team() const {
    extern __shared__ float shared[];
    const int warp_floats = rows * steps * kLanes;
    float* const scratch =
        overflow == nullptr ? shared : overflow + static_cast<std::size_t>(blockIdx.x) * warps * warp_floats;
    return {warps, steps, warps == 1 ? scratch : scratch + threadIdx.x / kLanes * warp_floats};
  }
  __device__ float& start() const { return starts[blockIdx.x * kLanes + lane_index(0)]; }

  float* starts;
  float* overflow;  // null, unless a voxel's scratch is too large for shared memory
  int warps;
  int steps;
  int rows;
};

namespace {

// The most that fit in the 128 registers which let a multiprocessor hold 16 warps.
constexpr int kMaxSteps = 12;
constexpr int kMaxRicianSteps = 9;
static_assert(kMaxVolumes <= kMaxWarps * kLanes * kMaxRicianSteps);

constexpr int kStartRows = Voxel<GpuTeam<0>>::kRows;

int divide_up(int a, int b) { return (a + b - 1) / b; }

template <typename Room, int kResidentWarps>
__global__ void __launch_bounds__(kLanes, kResidentWarps) find_starts(Job job, Workspace space) {
  space.warps = 1;
  GpuTeam<0> team = space.team<0>();
  space.start() = StartFinder<GpuTeam<0>, Room>(team, job, blockIdx.x).find()[0];
}

// Whatever a kernel knows of its problem is a constant, and with it much of the code falls away.
enum Scope {
  kUsual,  // bedpostx's default model, in one warp, which also finds its own start and so saves 6%
  kHcp,    // model 3 with Rician noise, in one warp
  kGaussian,
  kRician,
};

template <Scope kScope, int kSteps>
__global__ void __launch_bounds__(kMaxWarps* kLanes, 1) run_chains(Job job, Workspace space) {
  job.settings.rician = kScope == kHcp || kScope == kRician;
  if (kScope == kUsual || kScope == kHcp) {
    job.settings.model = kScope == kUsual ? 2 : 3;
    job.settings.f0 = false;
    space.warps = 1;
    space.overflow = nullptr;
  }
  Slots start;
  if constexpr (kScope == kUsual) {
    GpuTeam<0> team = space.team<0>();
    start = StartFinder<GpuTeam<0>, UsualRoom>(team, job, blockIdx.x).find();
  } else {
    start[0] = space.start();
  }
  GpuTeam<kSteps> team = space.team<kSteps>();
  Chain<GpuTeam<kSteps>>(team, job, blockIdx.x, start).run();
}

struct ChainKernel {
  Scope scope;
  int steps;
  void (*kernel)(Job, Workspace);
};

template <Scope kScope, int kSteps>
constexpr ChainKernel kChain{kScope, kSteps, run_chains<kScope, kSteps>};

// By rising steps. More would gain little, and each costs seconds of compilation.
constexpr ChainKernel kChains[] = {kChain<kUsual, 3>,    kChain<kUsual, 5>,     kChain<kUsual, 9>,
                                   kChain<kUsual, 12>,   kChain<kHcp, 9>,       kChain<kGaussian, 4>,
                                   kChain<kGaussian, 9>, kChain<kGaussian, 12>, kChain<kRician, 4>,
                                   kChain<kRician, 9>};

Scope scope_of(const Settings& settings, int warps, int steps) {
  if (settings.rician) return warps == 1 && steps > 4 && settings.model == 3 && !settings.f0 ? kHcp : kRician;
  return warps == 1 && settings.model == 2 && fits_usual_room(settings) ? kUsual : kGaussian;
}

}  // namespace

GpuKernels::GpuKernels(const Job& job, std::size_t shared_bytes)
    : shared_bytes_(shared_bytes - kTeamSharedBytes) {
  const Settings& settings = job.settings;
  const int warps = divide_up(job.volumes, (settings.rician ? kMaxRicianSteps : kMaxSteps) * kLanes);
  const int steps = divide_up(job.volumes, warps * kLanes);
  const Scope scope = scope_of(settings, warps, steps);
  if (scope != kUsual) {
    stages_.push_back({fits_usual_room(settings) ? find_starts<UsualRoom, 16> : find_starts<LargestRoom, 8>,
                       1, divide_up(job.volumes, kLanes), kStartRows});
  }
  const ChainKernel& chain =
      *std::find_if(std::begin(kChains), std::end(kChains),
                    [&](const ChainKernel& one) { return one.scope == scope && one.steps >= steps; });
  stages_.push_back(
      {chain.kernel, warps, chain.steps, std::max(kStartRows, Signals<GpuTeam<1>>::rows(settings))});
}

std::size_t GpuKernels::Stage::scratch_bytes() const { return sizeof(float) * rows * warps * steps * kLanes; }

std::size_t GpuKernels::work_floats() const {
  const std::size_t bytes = std::max(stages_.front().scratch_bytes(), stages_.back().scratch_bytes());
  return kLanes + (bytes > shared_bytes_ ? bytes / sizeof(float) : 0);
}

cudaError_t GpuKernels::launch(const Job& job, float* work, cudaStream_t stream) const {
  for (const Stage& stage : stages_) {
    cudaError_t status = cudaFuncSetAttribute(stage.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                              static_cast<int>(shared_bytes_));
    if (status != cudaSuccess) return status;
    const std::size_t bytes = stage.scratch_bytes();
    const bool fits = bytes <= shared_bytes_;
    const Workspace space{work, fits ? nullptr : work + job.voxels.count * kLanes, stage.warps, stage.steps,
                          stage.rows};
    stage.kernel<<<job.voxels.count, stage.warps * kLanes, fits ? bytes : 0, stream>>>(job, space);
    status = cudaGetLastError();
    if (status != cudaSuccess) return status;
  }
  return cudaSuccess;
}

}  // namespace fascicle::xfibres
