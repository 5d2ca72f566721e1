// Raw scheduler arguments, from --extra and the FSLSUB_EXTRA_* variables.
#pragma once

#include "cli/fsl_sub/options.h"
#include "engine/resources.h"
#include "engine/site/placement.h"
#include "engine/site/upstream.h"

namespace fascicle::fsl_sub {

// These are upstream's only way to name a QoS. That, an account and a queue decide which limits hold, so they
// become fields of their own; `queues` is a list as for -q.
void add_extras(const std::string& backend, const Options& options, const MethodOptions& method,
                Placement& placement, std::string& queues);

// Takes over the cores and memory that raw arguments ask of Slurm, so that they choose the queue and count
// against limits.
void count_extras(Resources& job, Placement& placement);

// Whether raw arguments or resources seem to settle an amount, so that a guess of ours could clash with them.
bool sets_time(const Placement& placement, const MethodOptions& method);
bool sets_memory(const Placement& placement, const MethodOptions& method);
bool sets_gpus(const Placement& placement, std::string_view resource);

}  // namespace fascicle::fsl_sub
