// slurmrestd ignores directives and takes no options, so each of sbatch's becomes a field.
#pragma once

#include <string>

#include "backends/batch/script.h"

namespace fascicle::slurm {

// The JSON for job/submit in v0.0.`version`. Throws for an option that has no field.
std::string submission_for(const batch::Request& request, int version);

}  // namespace fascicle::slurm
