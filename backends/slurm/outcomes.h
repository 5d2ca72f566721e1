// What Slurm's states mean to the engine.
#pragma once

#include <optional>
#include <string_view>

#include "backends/slurm/transport.h"

namespace fascicle::slurm {

// Nothing if it has ended.
std::optional<QueueEntry::State> queue_state(const Record& record);
// Nothing if it has not.
std::optional<Ending> ending_of(const Record& record);
// From what slurmstepd writes to the output of a job that it kills.
std::optional<Ending> ending_in_output(std::string_view output);

}  // namespace fascicle::slurm
