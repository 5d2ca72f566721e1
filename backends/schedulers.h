// The batch schedulers that we know.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/cluster/scheduler.h"
#include "engine/site/site_file.h"

namespace fascicle {

// "slurm" or "sge" if this machine is set up for one, whether or not it answers. Starts no process.
std::optional<std::string> detect_scheduler();

// Makes no call to the scheduler.
std::unique_ptr<Scheduler> make_scheduler(const std::string& name, const SiteFile& file);

}  // namespace fascicle
