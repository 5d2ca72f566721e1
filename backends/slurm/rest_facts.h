// Reads slurmrestd's lists into Facts.
#pragma once

#include "backends/slurm/facts.h"
#include "backends/slurm/rest_json.h"

namespace fascicle::slurm {

// It takes the answer to any of partitions, nodes, qos and associations.
void add_facts(const Json& answer, const std::string& user, Facts& facts);

}  // namespace fascicle::slurm
