#include "engine/site/place.h"

#include <algorithm>

#include "support/error.h"

namespace fascicle {
namespace {

bool fits(const Queue& queue, const Resources& job) {
  const auto within = [](auto amount, auto most) { return most == 0 || amount <= most; };
  return within(job.time, queue.max_time) && within(job.cpus, queue.max_cpus) &&
         within(job.memory, queue.max_memory) && job.gpus <= queue.max_gpus &&
         (job.gpus > 0 || !queue.gpu_only);
}

}  // namespace

Placed place(const Site& site, const SiteFile& /*file*/, const Resources& resources,
             const Placement& placement) {
  Placed placed{resources, placement};
  if (placement.queues.empty()) {
    const Queue* best = nullptr;
    for (const Queue& queue : site.queues) {
      if (fits(queue, resources) && (best == nullptr || queue.is_default)) best = &queue;
    }
    if (best == nullptr) fail("no queue takes a job of {}", describe(resources));
    placed.placement.queues = {best->name};
  }
  if (placed.placement.parallel_env.empty() && resources.cpus > 1 && !site.shared_memory_envs.empty()) {
    placed.placement.parallel_env = site.shared_memory_envs.front();
  }
  if (std::exchange(placed.placement.time_is_hint, false)) placed.resources.time = 0;
  if (std::exchange(placed.placement.memory_is_hint, false)) placed.resources.memory = 0;
  return placed;
}

bool applies(const Limit& limit, const Site& site, const Strings& queues, const std::string& qos,
             const std::string& account) {
  const auto matches = [](const std::string& wanted, const std::string& given, const std::string& fallback) {
    return wanted.empty() || wanted == (given.empty() ? fallback : given);
  };
  const bool in_queue =
      limit.queues.empty() || std::find_first_of(queues.begin(), queues.end(), limit.queues.begin(),
                                                 limit.queues.end()) != queues.end();
  return in_queue && matches(limit.qos, qos, site.default_qos) &&
         matches(limit.account, account, site.default_account);
}

}  // namespace fascicle
