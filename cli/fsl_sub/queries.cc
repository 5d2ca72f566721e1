#include "cli/fsl_sub/queries.h"

#include <algorithm>

#include "backends/choose.h"
#include "cli/fsl_sub/jobs.h"
#include "cli/fsl_sub/options.h"
#include "engine/cluster/scheduler.h"
#include "engine/site/offers.h"

namespace fascicle::fsl_sub {
namespace {

// Some callers compare the text, and others the status.
int answer(bool yes) {
  fmt::print("{}\n", yes ? "Yes" : "No");
  return yes ? 0 : 1;
}

bool is_present_here(const SiteFile& file, const std::string& name) {
  constexpr Seconds kTimeout = 60;
  const auto copro = file.upstream.coprocessors.find(name);
  if (copro == file.upstream.coprocessors.end() || copro->second.presence_test.empty()) return false;
  return capture({{"sh", "-c", copro->second.presence_test}}, kTimeout).succeeded();
}

}  // namespace

int has_queues(const SiteFile& file) { return answer(choose_backend("", file)->name() != "local"); }

int has_coprocessor(const SiteFile& file, const std::string& name) {
  const Destination destination = choose_destination(file);
  const Site* site = destination.backend->site();
  if (site == nullptr) return answer(is_present_here(file, name));
  const std::vector<Offer> offers = find_offers(*site, file, {.coprocessor = name});
  return answer((name == "cuda" || uses_configured_queues(*site, file)) &&
                std::any_of(offers.begin(), offers.end(), [](const Offer& offer) { return offer.has_gpus; }));
}

int delete_job(const SiteFile& file, const std::string& word) {
  const RunId id = parse_job_id(word);
  const std::unique_ptr<Backend> backend = choose_backend("", file);
  const std::optional<KnownJob> job = find_job(*backend, id, Errand::kAct);
  if (!job && backend->scheduler() != nullptr && id < kFirstRunId) {
    backend->scheduler()->cancel({{std::to_string(id)}});
  } else if (!job) {
    warn(fmt::format("there is no job {} to delete", id));
  } else if (job->run.counts().active() > 0) {
    if (!job->backend) fail("job {} belongs to {}; delete it there", id, job->store.name());
    job->backend->cancel(job->store, job->run.id());
  }
  return 0;
}

}  // namespace fascicle::fsl_sub
