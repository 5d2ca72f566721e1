#include "cli/bedpostx/allocation.h"

#include <cstdlib>

#include "backends/local/machine.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle::bedpostx {
namespace {

// Slurm numbers the node's cards, in nvidia-smi's order, whichever of them the job can see.
Strings granted_of(const Strings& visible, std::string_view numbers) {
  const std::vector<std::string_view> words = split_words(numbers, ",");
  if (visible.size() <= words.size()) return visible;
  Strings granted;
  for (const std::string_view word : words) {
    const std::int64_t index = parse_integer(word).value_or(-1);
    if (index >= 0 && index < std::ssize(visible)) granted.push_back(visible[index]);
  }
  return granted;
}

}  // namespace

void hide_others_gpus(bool needs_gpu) {
  const bool in_job =
      environment_value("SLURM_JOB_ID") || (environment_value("JOB_ID") && environment_value("SGE_TASK_ID"));
  if (!in_job || std::getenv("CUDA_VISIBLE_DEVICES") != nullptr) return;
  Strings gpus = visible_gpus();
  if (gpus.empty()) return;
  std::optional<std::string> numbers = environment_value("SLURM_STEP_GPUS");
  if (!numbers) numbers = environment_value("SLURM_JOB_GPUS");
  if (numbers) {
    gpus = granted_of(gpus, *numbers);
  } else {
    gpus.resize(needs_gpu ? 1 : 0);
    fmt::print(
        "note: the scheduler names no GPU for this job, so {} is used; set CUDA_VISIBLE_DEVICES to choose\n",
        needs_gpu ? "the node's first" : "none");
    std::fflush(stdout);
  }
  ::setenv("CUDA_VISIBLE_DEVICES", join(gpus, ",").c_str(), /*replace=*/1);
}

}  // namespace fascicle::bedpostx
