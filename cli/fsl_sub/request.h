// What a call asks of a cluster: its options, the variables that stand in for them, and the site's rules.
#pragma once

#include "cli/fsl_sub/work.h"
#include "engine/site/site_file.h"

namespace fascicle::fsl_sub {

// The numbers among the options, which are checked wherever the job runs. Zero where none is given.
struct Amounts {
  Seconds time = 0;
  Bytes memory = 0;
  double bare_memory = 0;  // with no unit, which the dialects read differently
  int cpus = 0;
  int gpus = 0;
  int array_limit = 0;
  int priority = 0;
};

Amounts read_amounts(const Options& options);

struct Cluster {
  std::string backend;
  const Site& site;
  const SiteFile& file;
};

// Sets the resources and placement of the job's stage. Throws if the job can never run.
void request_from(const Cluster& cluster, const Options& options, const Work& work, Stage& stage);

}  // namespace fascicle::fsl_sub
