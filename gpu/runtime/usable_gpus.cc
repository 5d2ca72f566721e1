// Prints "index<TAB>name" for each visible GPU that can run this build's kernels, so that programs which
// must not load CUDA can ask.
#include "gpu/runtime/gpus.h"
#include "support/error.h"

int main() {
  return fascicle::report_errors("usable-gpus", [] {
    for (const fascicle::Gpu& gpu : fascicle::survey_gpus().usable)
      fmt::print("{}\t{}\n", gpu.index, gpu.name);
    return 0;
  });
}
