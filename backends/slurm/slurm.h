#pragma once

#include <memory>

#include "engine/cluster/scheduler.h"
#include "engine/site/site_file.h"

namespace fascicle::slurm {

bool is_set_up();
std::unique_ptr<Scheduler> make_scheduler(const SiteFile& file);

}  // namespace fascicle::slurm
