// Chooses a job's queue, and settles what is asked of it. Pure.
#pragma once

#include "engine/resources.h"
#include "engine/site/placement.h"
#include "engine/site/site.h"
#include "engine/site/site_file.h"

namespace fascicle {

// Exactly what the scheduler is to be asked for: no hints are left, and a zero asks for nothing.
struct Placed {
  Resources resources;
  Placement placement;
};

// Throws, naming the limit, if the job can never run on this site.
Placed place(const Site& site, const SiteFile& file, const Resources& resources, const Placement& placement);

// Whether a limit holds for a job with these settings; an empty QoS or account is the site's default.
bool applies(const Limit& limit, const Site& site, const Strings& queues, const std::string& qos,
             const std::string& account);

}  // namespace fascicle
