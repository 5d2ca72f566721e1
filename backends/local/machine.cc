#include "backends/local/machine.h"

#include <cstdlib>

#include "support/error.h"
#include "support/host.h"
#include "support/process.h"
#include "support/version.h"

namespace fascicle {
namespace {

constexpr Seconds kDriverTimeout = 60;

Captured ask_driver(const Strings& words) {
  Captured answer = capture({words}, kDriverTimeout);
  if (answer.timed_out) {
    fail("{} gave no answer in {} s; to go on without GPUs, set CUDA_VISIBLE_DEVICES to an empty value",
         words[0], kDriverTimeout);
  }
  return answer;
}

}  // namespace

Strings visible_gpus() {
  Strings gpus;
  if (const char* listed = std::getenv("CUDA_VISIBLE_DEVICES")) {
    for (const std::string_view entry : split_words(listed, ", ")) {
      // CUDA stops at the first entry that names no card, such as -1 or Slurm's NoDevFiles.
      if (parse_integer(entry).value_or(-1) < 0 && !entry.starts_with("GPU-") && !entry.starts_with("MIG-"))
        break;
      gpus.emplace_back(entry);
    }
  } else if (find_program("nvidia-smi")) {
    // Not indices, which CUDA and nvidia-smi may count in different orders.
    const Captured answer = ask_driver({"nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"});
    for (const std::string_view word : split_words(answer.out)) {
      if (word.starts_with("GPU-")) gpus.emplace_back(word);
    }
  }
  return gpus;
}

int count_usable_gpus() {
  if (!built_with_cuda()) return 0;
  return static_cast<int>(
      split_lines(ask_driver({install_prefix() / "libexec/fascicle/usable-gpus"}).out).size());
}

}  // namespace fascicle
