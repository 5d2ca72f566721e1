#include "backends/allocation.h"

#include <cstdlib>

#include "backends/local/machine.h"
#include "support/host.h"

namespace fascicle {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

// Slurm numbers the node's cards, in nvidia-smi's order, whichever of them the job can see.
std::optional<std::string> granted_numbers() {
  const std::optional<std::string> of_step = environment_value("SLURM_STEP_GPUS");
  return of_step ? of_step : environment_value("SLURM_JOB_GPUS");
}

}  // namespace

void hide_others_gpus() {
  const std::optional<std::string> numbers = granted_numbers();
  // srun would carry this node's names to the others.
  const bool one_node = environment_value("SLURM_JOB_NUM_NODES").value_or("1") == "1";
  if (!numbers || !one_node || std::getenv(kVisible) != nullptr) return;
  const std::vector<std::string_view> words = split_words(*numbers, ",");
  const Strings visible = visible_gpus();
  if (visible.size() <= words.size()) return;
  Strings granted;
  for (const std::string_view word : words) {
    const std::int64_t index = parse_integer(word).value_or(-1);
    if (index >= 0 && index < std::ssize(visible)) granted.push_back(visible[index]);
  }
  ::setenv(kVisible, join(granted, ",").c_str(), /*replace=*/1);
}

bool job_lacks_gpu_names() {
  const bool in_job =
      environment_value("SLURM_JOB_ID") || (environment_value("JOB_ID") && environment_value("SGE_TASK_ID"));
  return in_job && !granted_numbers() && std::getenv(kVisible) == nullptr;
}

}  // namespace fascicle
