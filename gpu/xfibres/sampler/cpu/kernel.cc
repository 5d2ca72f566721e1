// Compiled once for each instruction set. Nothing here may run before the processor has been checked.
#include "gpu/xfibres/sampler/cpu/kernel.h"

#include "gpu/xfibres/sampler/model/chain.h"
#include "gpu/xfibres/sampler/model/start.h"

namespace fascicle::xfibres {
namespace {

int scratch_floats(const Job& job) {
  const int row = CpuTeam::row_floats(job.volumes);
  const int for_start = StartFinder<CpuTeam>::scratch_floats(job.settings, row);
  const int for_chain = (Chain<CpuTeam>::kRows + Chain<CpuTeam>::stored_rows(job.settings)) * row;
  return for_start > for_chain ? for_start : for_chain;
}

[[gnu::flatten, gnu::noinline]] Slots find_start(const Job& job, std::size_t index, float* scratch) {
  CpuTeam team(job.volumes, scratch);
  return StartFinder<CpuTeam>(team, job, index).find();
}

[[gnu::flatten, gnu::noinline]] void run_chain(const Job& job, std::size_t index, const Slots& start,
                                               float* scratch) {
  CpuTeam team(job.volumes, scratch);
  Chain<CpuTeam>(team, job, index, start).run();
}

void fit(const Job& job, float* scratch) {
  for (std::size_t index = 0; index < job.voxels.count; ++index) {
    run_chain(job, index, find_start(job, index, scratch), scratch);
  }
}

}  // namespace

CpuKernel XF_TARGET::kernel() { return {scratch_floats, fit}; }

}  // namespace fascicle::xfibres
