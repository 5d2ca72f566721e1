// A job as sbatch's options and a script.
#pragma once

#include <string>
#include <string_view>

#include "backends/batch/script.h"

namespace fascicle::slurm {

inline constexpr std::string_view kDirectivePrefix = "#SBATCH";

// Throws if the user's own directives or arguments would undo the job.
batch::Request request_for(const JobSpec& job);

// "12" or "12_3".
std::string job_word(const JobRef& job);

}  // namespace fascicle::slurm
