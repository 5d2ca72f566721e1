// The process that every job is.
#pragma once

#include <string>

#include "engine/cluster/cluster.h"

namespace fascicle {

// Runs the job's tasks as their submitter would have, or under run 0 ticks. Returns the job's exit status.
// `own_words` started this process, and are run again if it must change its group.
int run_job(Cluster cluster, RunId run, const std::string& token, const Strings& own_words);

}  // namespace fascicle
