// The model, as compiled for each instruction set.
#pragma once

#include "gpu/xfibres/sampler/job.h"

namespace fascicle::xfibres {

struct CpuKernel {
  int (*scratch_floats)(const Job& job);
  void (*fit)(const Job& job, float* scratch);  // `scratch` is aligned to 64 bytes
};

// The last two exist on x86-64 only.
inline namespace baseline {
CpuKernel kernel();
}
inline namespace avx2 {
CpuKernel kernel();
}
inline namespace avx512 {
CpuKernel kernel();
}

}  // namespace fascicle::xfibres
