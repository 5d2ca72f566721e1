// Each queue as one job sees it: what the site file, the scheduler and the user's limits together allow
// there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/site/placement.h"
#include "engine/site/site_file.h"

namespace fascicle {

struct Offer {
  // Of the kinds kTime, kCpus, kGpus and kMemory, or one of zero jobs.
  struct Cap {
    Limit::Kind kind;
    std::int64_t amount;
    std::string name;
    bool for_all_ranks = false;  // else for each machine
  };

  Strings names;
  ConfiguredQueue settings;  // for a queue that is not in the file, what we make of the scheduler's facts
  Seconds default_time = 0;
  Bytes default_memory_per_cpu = 0;
  bool has_gpus = false;
  bool gpu_only = false;
  bool open = true;  // to a job of this QoS and account that does not name it
  std::vector<Cap> caps;

  // Capacity::kUnlimited if nothing caps it.
  std::int64_t most(Limit::Kind kind) const;
  // A job takes more cores than it has threads where each brings only so much memory.
  int slots_for(const Resources& job, const Placement& placement) const;
  // The same, in whole cores where each has two threads.
  int cpus_for(const Resources& job, const Placement& placement) const;
  // Why the job can never run here.
  std::optional<std::string> obstacle(const Resources& job, const Placement& placement) const;
};

// Whether the site file describes queues that this user has on this cluster.
bool uses_configured_queues(const Site& site, const SiteFile& file);

// The queues that the placement names, with the scheduler's limits alone; throws for an unknown one. If it
// names none, the site file's queues, or else the scheduler's.
std::vector<Offer> find_offers(const Site& site, const SiteFile& file, const Placement& placement);

}  // namespace fascicle
