// What Slurm tells of itself, and the Site that follows from it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/resources.h"
#include "engine/site/site.h"

namespace fascicle::slurm {

// Limits under the names that a QoS has for them, such as "MaxJobsPerUser" and "MaxTRESPerUser:cpu", in
// Limit's units.
using Caps = std::map<std::string, std::int64_t, std::less<>>;

// Adds NAME:cpu, NAME:mem and NAME:gres/gpu from "cpu=8,mem=4G". Usage, as in "cpu=8(2)", is left out.
void add_tres(Caps& caps, const std::string& name, std::string_view tres);

// "gpu:a100:2(S:0-1),mps:100", or as a job asks for them: "gres:gpu:2", "gres/gpu=2".
int count_gpus(std::string_view gres, Strings* types = nullptr);

// Of a job: "cpu=2,mem=4G" and its GRES for each node.
Resources resources_of(std::string_view tres, std::string_view gres, Seconds time);

struct Node {
  Strings partitions;
  int cpus = 0;
  Bytes memory = 0;
  std::string gres;
};

struct Partition {
  Queue queue;  // with the partition's own settings
  std::string qos;
  Strings allow_groups, allow_accounts, deny_accounts, allow_qos, deny_qos;  // an empty list has no say
};

struct Qos {
  std::string name;
  bool over_partition = false;
  Caps caps;
};

// An account's, or with a user this user's.
struct Association {
  std::string account;
  bool of_user = false;
  std::string parent;
  std::string partition;
  Strings qos;
  std::string default_qos;
  Caps caps;
};

struct Facts {
  std::string cluster;
  int max_array = 0;
  bool enforces_limits = true;
  Bytes default_memory_per_cpu = 0;
  Bytes max_memory_per_cpu = 0;
  Bytes max_memory_per_node = 0;
  std::vector<Node> nodes;
  std::vector<Partition> partitions;
  std::string default_account;
  std::vector<Association> associations;
  std::vector<Qos> qos;
};

Site site_from(const Facts& facts);

// For jobs in these queues, in Slurm's order of precedence.
std::vector<Limit> limits_from(const Facts& facts, const std::vector<Queue>& queues);

// The QoS that the user may name. If that is not known, all.
Strings usable_qos(const Facts& facts);

}  // namespace fascicle::slurm
