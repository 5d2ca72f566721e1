// Slurm takes each limit from the first of these that sets it: the partition's QoS, the job's QoS (first, if
// it has OverPartQOS), the user's association, and the accounts above that. The Grp limits of associations
// differ: unless a QoS sets them, they all hold at once.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "backends/slurm/facts.h"

namespace fascicle::slurm {
namespace {

using Kind = Limit::Kind;

struct Rule {
  std::string_view name;
  Kind kind;
  bool per_job = false;
};

// What an account or a whole QoS shares also bounds one user, though others may leave less.
constexpr std::array<Rule, 19> kRules = {{
    {"MaxSubmitJobsPerUser", Kind::kSubmitted},
    {"MaxSubmitJobsPerAccount", Kind::kSubmitted},
    {"GrpSubmitJobs", Kind::kSubmitted},
    {"MaxJobsPerUser", Kind::kRunning},
    {"MaxJobsPerAccount", Kind::kRunning},
    {"GrpJobs", Kind::kRunning},
    {"MaxTRESPerUser:cpu", Kind::kCpus},
    {"MaxTRESPerUser:mem", Kind::kMemory},
    {"MaxTRESPerUser:gres/gpu", Kind::kGpus},
    {"MaxTRESPerAccount:cpu", Kind::kCpus},
    {"MaxTRESPerAccount:mem", Kind::kMemory},
    {"MaxTRESPerAccount:gres/gpu", Kind::kGpus},
    {"GrpTRES:cpu", Kind::kCpus},
    {"GrpTRES:mem", Kind::kMemory},
    {"GrpTRES:gres/gpu", Kind::kGpus},
    {"MaxTRESPerJob:cpu", Kind::kCpus, true},
    {"MaxTRESPerJob:mem", Kind::kMemory, true},
    {"MaxTRESPerJob:gres/gpu", Kind::kGpus, true},
    {"MaxWall", Kind::kTime, true},
}};

// One place's value for a rule.
struct Source {
  std::string name;
  std::int64_t amount = 0;
  std::string account;
  bool is_job_qos = false;
  bool is_users_own = false;

  auto operator<=>(const Source&) const = default;
};

class Precedence {
 public:
  Precedence(const Facts& facts, const Rule& rule) : facts_(facts), rule_(rule) {
    for (const Qos& qos : facts.qos) {
      if (qos.over_partition) over_partition_.insert(qos.name);
      if (const auto cap = qos.caps.find(rule.name); cap != qos.caps.end()) qos_caps_[qos.name] = cap->second;
    }
  }

  std::optional<Source> of_qos(const Partition& partition, const std::string& job_qos) const {
    const bool job_sets = qos_caps_.contains(job_qos), partition_sets = qos_caps_.contains(partition.qos);
    if (!job_sets && !partition_sets) return std::nullopt;
    const bool is_job_qos = job_sets && (!partition_sets || over_partition_.contains(job_qos));
    const std::string& name = is_job_qos ? job_qos : partition.qos;
    return Source{fmt::format("{} of QoS {}", rule_.name, name), qos_caps_.at(name), "", is_job_qos};
  }

  // For each of the user's accounts.
  std::vector<Source> of_associations(const std::string& partition) const {
    std::vector<Source> sources;
    for (const Association& own : facts_.associations) {
      if (!own.of_user || &own != users_association(own.account, partition)) continue;
      std::size_t depth = 0;  // a loop of parents must not hang us
      for (const Association* level = &own; level != nullptr && depth++ < facts_.associations.size();
           level = find(level->of_user ? level->account : level->parent, false, "")) {
        const auto cap = level->caps.find(rule_.name);
        if (cap == level->caps.end()) continue;
        sources.push_back({name_of(*level), cap->second, own.account, false, level->of_user});
        if (!rule_.name.starts_with("Grp")) break;
      }
    }
    return sources;
  }

 private:
  const Association* find(const std::string& account, bool of_user, const std::string& partition) const {
    for (const Association& association : facts_.associations) {
      if (association.account == account && association.of_user == of_user &&
          association.partition == partition)
        return &association;
    }
    return nullptr;
  }

  const Association* users_association(const std::string& account, const std::string& partition) const {
    const Association* special = find(account, true, partition);
    return special != nullptr ? special : find(account, true, "");
  }

  std::string name_of(const Association& level) const {
    return fmt::format("{} of {}account {}{}", rule_.name.substr(0, rule_.name.find("PerUser")),
                       level.of_user ? "your association with " : "", level.account,
                       level.partition.empty() ? "" : " in partition " + level.partition);
  }

  const Facts& facts_;
  const Rule& rule_;
  std::map<std::string, std::int64_t> qos_caps_;
  std::set<std::string> over_partition_;
};

}  // namespace

std::vector<Limit> limits_from(const Facts& facts, const std::vector<Queue>& queues) {
  Strings all_qos = usable_qos(facts);
  if (all_qos.empty()) all_qos.emplace_back();
  std::vector<Limit> limits;
  for (const Rule& rule : kRules) {
    const Precedence precedence(facts, rule);
    std::map<Source, std::map<std::string, Strings>> wins;  // the partitions, for each job QoS
    for (const Partition& partition : facts.partitions) {
      const std::string& name = partition.queue.name;
      if (std::none_of(queues.begin(), queues.end(), [&](const Queue& queue) { return queue.name == name; }))
        continue;
      const std::vector<Source> associations = precedence.of_associations(name);
      for (const std::string& qos : all_qos) {
        const std::optional<Source> first = precedence.of_qos(partition, qos);
        for (const Source& source : first ? std::vector{*first} : associations)
          wins[source][qos].push_back(name);
      }
    }
    for (const auto& [source, where] : wins) {
      const Strings& some = where.begin()->second;
      const bool any_qos =
          !source.is_job_qos && where.size() == all_qos.size() &&
          std::all_of(where.begin(), where.end(), [&](auto& of) { return of.second == some; });
      for (const auto& [qos, partitions] : where) {
        limits.push_back({.kind = rule.kind,
                          .amount = source.amount,
                          .per_job = rule.per_job,
                          .name = source.name,
                          .shared = !rule.per_job && !rule.name.ends_with("PerUser") &&
                                    rule.name.find("PerUser:") == std::string_view::npos &&
                                    !source.is_users_own,
                          .queues = partitions.size() == queues.size() ? Strings() : partitions,
                          .qos = any_qos ? "" : qos,
                          .account = source.account});
        if (any_qos) break;
      }
    }
  }
  return limits;
}

}  // namespace fascicle::slurm
