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
  // What the job may then use, whether asked for or the queue's own; zero if that is unlimited or unknown.
  Seconds allowed_time = 0;
  Bytes allowed_memory = 0;
};

// Throws, naming the limit, if the job can never run on this site.
Placed place(const Site& site, const SiteFile& file, const Resources& resources, const Placement& placement);

// Cuts the time and memory down to the most that such a job can have here. For amounts that we chose, as in a
// retry: a user's own request is refused, never cut.
Resources cut_to_site(const Site& site, const SiteFile& file, Resources resources,
                      const Placement& placement);

// The site file's name for the devices that a job counts as GPUs.
std::string coprocessor_name(const Placement& placement);

// Whether a limit holds for a job with these settings; an empty QoS or account is the site's default.
bool applies(const Limit& limit, const Site& site, const Strings& queues, const std::string& qos,
             const std::string& account);

}  // namespace fascicle
