// The site file: upstream's fsl_sub.yml, with our own settings under `wf:`.
#pragma once

#include <optional>
#include <string>

#include "engine/resources.h"
#include "engine/site/site.h"
#include "support/environment.h"

namespace fascicle {

struct SiteFile {
  // The variables that lead another process, with an otherwise empty environment, to the same settings.
  Variables locators;

  std::string backend;  // "local", "slurm" or "sge"; empty to detect it

  // wf.limits: for all of a user's work together. A share is a fraction of the cluster, or zero.
  Capacity limits;
  double cpu_share = 0;
  double gpu_share = 0;
  double memory_share = 0;

  bool nodes_can_submit = true;  // wf.nodes_can_submit
  Seconds tick_interval = 0;     // wf.tick_interval: the longest between ticks; zero lets the planner choose
  Seconds file_lag = 60;         // wf.file_lag: how long a file may take to show on another host
  Seconds scheduler_timeout = 60;  // wf.scheduler_timeout: for each call

  // wf.slurmrestd
  struct Rest {
    std::string url;
    std::string token_command;
    std::string ca_file;
  };
  std::optional<Rest> slurmrestd;
};

// All defaults if there is no file.
SiteFile load_site_file();

}  // namespace fascicle
