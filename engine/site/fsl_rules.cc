// Generous estimates, for data of the size of the Human Connectome Project's. They are compiled in because
// parsing them would take a fifth of a submission's own time.
#include "engine/site/rules.h"

namespace fascicle {

std::vector<Rule> shipped_rules() {
  const auto needs = [](Seconds hours, Bytes gigabytes, std::optional<int> gpus = std::nullopt) {
    return Supply{.time = hours * 3600, .memory = gigabytes * kGibibyte, .gpus = gpus};
  };
  return {
      // Despite their names, the stages around bedpostx_gpu's fit only move data.
      {{"bedpostx_preproc_gpu", "bedpostx_postproc_gpu"}, {}, needs(0, 16, 0)},
      {{}, {"split_parts_gpu", "merge_parts_gpu"}, needs(0, 16, 0)},
      {{"bedpostx_gpu"}, {"xfibres_gpu*"}, needs(4, 8)},
      {{}, {"probtrackx2_gpu*", "eddy_cuda*", "eddy_gpu"}, needs(12, 24, 1)},
      {{}, {"xfibres_gpu*", "mmorf_cuda*", "*_gpu"}, needs(0, 0, 1)},

      {{"bpx_preproc", "bpx_postproc"}, {}, needs(0, 12)},
      {{"bedpostx"}, {"bedpostx_single_slice.sh"}, needs(24, 2)},
      {{"qboot"}, {}, needs(24, 4)},
      {{}, {"eddy", "eddy_cpu", "eddy_openmp"}, needs(48, 24)},
      {{}, {"probtrackx2", "melodic"}, needs(24, 16)},
      {{}, {"topup"}, needs(8, 8)},

      {{"feat2_pre", "feat3_film", "feat3a_flame", "feat3c_flame", "feat4_post"}, {}, needs(0, 16)},
      {{"feat[0-9]*", "featseg*"}, {}, needs(0, 4)},
      {{}, {"randomise"}, needs(24, 8)},
      {{"dr[A-D]", "*.generate", "*.defragment"}, {}, needs(0, 8)},

      {{"tbss_2_reg", "fslvbm[23]?", "first"}, {}, needs(0, 4)},
      {{}, {"fnirt", "fsl_reg", "first_flirt", "fsl_anat"}, needs(4, 8)},
  };
}

}  // namespace fascicle
