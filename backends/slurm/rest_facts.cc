#include "backends/slurm/rest_facts.h"

#include "backends/batch/words.h"

namespace fascicle::slurm {
namespace {

std::int64_t amount_at(const Json& json, std::string_view paths) {
  return number_at(json, paths).value_or(0);
}

Strings list_at(const Json& json, std::string_view paths) {
  const std::string text = text_at(json, paths);
  return text == "ALL" ? Strings() : batch::list_of(text);
}

// Each cap's name, and where the API has it: a count, minutes, or a list of TRES.
using Places = std::initializer_list<std::pair<std::string, std::string_view>>;

Caps caps_of(const Json& limits, Places places) {
  Caps caps;
  for (const auto& [name, path] : places) {
    if (const auto count = number_at(limits, path)) caps[name] = *count * (name == "MaxWall" ? 60 : 1);
    for (const Json& tres : at(limits, path)) {
      const std::string type = text_at(tres, "type"), kind = text_at(tres, "name");
      const std::optional<std::int64_t> count = number_at(tres, "count");
      if (count) add_tres(caps, name, type + (kind.empty() ? "" : "/" + kind) + "=" + std::to_string(*count));
    }
  }
  return caps;
}

Partition partition_of(const Json& json) {
  const auto memory = [&](std::string_view paths) { return amount_at(json, paths) * kMebibyte; };
  const std::string flags = lower_case(text_at(json, "flags")),
                    state = text_at(json, "partition.state|state");
  return {
      .queue = {.name = text_at(json, "name"),
                .is_default = batch::has(batch::list_of(flags), "default"),
                .max_time = amount_at(json, "maximums.time|max_time_limit") * 60,
                .default_time = amount_at(json, "defaults.time|default_time_limit") * 60,
                .max_cpus = static_cast<int>(amount_at(json, "maximums.cpus_per_node|maximum_cpus_per_node")),
                .max_memory = memory("maximums.partition_memory_per_node|maximum_memory_per_node"),
                .default_memory_per_cpu =
                    std::max(memory("defaults.partition_memory_per_cpu|default_memory_per_cpu"),
                             memory("defaults.partition_memory_per_node|default_memory_per_node")),
                .max_memory_per_cpu = memory("maximums.partition_memory_per_cpu|maximum_memory_per_cpu"),
                .only_by_name = (!state.empty() && state != "UP") ||
                                batch::mentions(flags, {"hidden", "root_only", "reservation_required"})},
      .qos = text_at(json, at(json, "qos").is_object() ? "qos.assigned" : "qos"),
      .allow_groups = list_at(json, "groups.allowed|allowed_groups"),
      .allow_accounts = list_at(json, "accounts.allowed|allowed_accounts"),
      .deny_accounts = list_at(json, "accounts.deny|denied_accounts"),
      .allow_qos = list_at(json, "qos.allowed|allowed_qos"),
      .deny_qos = list_at(json, "qos.deny|denied_qos")};
}

Node node_of(const Json& json) {
  return {.partitions = list_at(json, "partitions"),
          .cpus = static_cast<int>(amount_at(json, "effective_cpus|cpus")),
          .memory = (amount_at(json, "real_memory") - amount_at(json, "specialized_memory")) * kMebibyte,
          .gres = text_at(json, "gres")};
}

Qos qos_of(const Json& json) {
  return {.name = text_at(json, "name"),
          .over_partition = batch::mentions(text_at(json, "flags"), {"OVERRIDE_PARTITION_QOS"}),
          .caps = caps_of(at(json, "limits.max"), {{"MaxSubmitJobsPerUser", "jobs.per.user"},
                                                   {"MaxSubmitJobsPerAccount", "jobs.per.account"},
                                                   {"GrpSubmitJobs", "jobs.count"},
                                                   {"MaxJobsPerUser", "jobs.active_jobs.per.user"},
                                                   {"MaxJobsPerAccount", "jobs.active_jobs.per.account"},
                                                   {"GrpJobs", "active_jobs.count"},
                                                   {"MaxTRESPerUser", "tres.per.user"},
                                                   {"MaxTRESPerAccount", "tres.per.account"},
                                                   {"GrpTRES", "tres.total"},
                                                   {"MaxTRESPerJob", "tres.per.job"},
                                                   {"MaxWall", "wall_clock.per.job"}})};
}

Association association_of(const Json& json) {
  return {.account = text_at(json, "account"),
          .of_user = !text_at(json, "user").empty(),
          .parent = text_at(json, "parent_account"),
          .partition = text_at(json, "partition"),
          .qos = list_at(json, "qos"),
          .default_qos = text_at(json, "default.qos"),
          .caps = caps_of(at(json, "max"), {{"MaxSubmitJobsPerUser", "jobs.total"},
                                            {"GrpSubmitJobs", "jobs.per.submitted"},
                                            {"MaxJobsPerUser", "jobs.active"},
                                            {"GrpJobs", "jobs.per.count"},
                                            {"GrpTRES", "tres.total"},
                                            {"MaxTRESPerJob", "tres.per.job"},
                                            {"MaxWall", "jobs.per.wall_clock"}})};
}

}  // namespace

void add_facts(const Json& answer, const std::string& user, Facts& facts) {
  if (const std::string cluster = text_at(answer, "meta.slurm.cluster"); !cluster.empty())
    facts.cluster = cluster;
  for (const Json& json : at(answer, "partitions")) facts.partitions.push_back(partition_of(json));
  for (const Json& json : at(answer, "nodes")) facts.nodes.push_back(node_of(json));
  for (const Json& json : at(answer, "qos|QOS")) facts.qos.push_back(qos_of(json));
  // The database may serve several clusters. Where the API does not name ours, the first stands for it.
  for (const Json& json : at(answer, "associations")) {
    if (facts.cluster.empty() && text_at(json, "user") == user) facts.cluster = text_at(json, "cluster");
  }
  for (const Json& json : at(answer, "associations")) {
    const std::string owner = text_at(json, "user");
    if (text_at(json, "cluster") != facts.cluster || (!owner.empty() && owner != user)) continue;
    facts.associations.push_back(association_of(json));
    if (owner == user && (at(json, "is_default") == true || at(json, "is_default") == 1))
      facts.default_account = text_at(json, "account");
  }
}

}  // namespace fascicle::slurm
