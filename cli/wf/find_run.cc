#include "cli/wf/find_run.h"

#include <algorithm>
#include <set>

#include "support/error.h"

namespace fascicle::wf {
namespace {

std::optional<FoundRun> find_by_id(const Home& home, RunId id, Errand errand) {
  std::optional<FoundRun> found;
  for (const Store& store : home.stores()) {
    std::optional<Run> run = store.find(id);
    if (!run) continue;
    found.emplace(FoundRun{store, backend_of(store, errand), std::move(*run)});
    // Another cluster that shares the home may have used the same id of a scheduler's.
    if (found->backend) break;
  }
  if (!found || !found->backend || found->run.state() != RunState::kRunning) return found;
  const Tended tended = found->backend->tend();
  if (tended.changed) found->run = found->store.find(id).value();
  found->trouble = tended.trouble;
  found->backend->refresh(found->run);
  return found;
}

}  // namespace

std::vector<ListedRun> list_runs(const Home& home) {
  std::vector<ListedRun> all;
  for (const Store& store : home.stores()) {
    State state = store.read();
    if (const std::unique_ptr<Backend> backend =
            state.has_running_run() ? backend_of(store, Errand::kLook) : nullptr) {
      if (backend->tend().changed) state = store.read();
      for (auto& [id, run] : state.runs) backend->refresh(run);
    }
    for (RunSummary& summary : store.summaries(state)) all.push_back({std::move(summary), store.name()});
  }
  std::sort(all.begin(), all.end(),
            [](const ListedRun& a, const ListedRun& b) { return a.summary.id < b.summary.id; });
  return all;
}

Backend& FoundRun::own_backend(std::string_view verb) const {
  if (!backend)
    fail("run {} belongs to {}, so {} it there; 'wf run' here skips what it finished", run.id(), store.name(),
         verb);
  return *backend;
}

FoundRun find_run(const Home& home, const std::string& word, Errand errand) {
  if (const auto id = parse_integer(word)) {
    if (std::optional<FoundRun> found = find_by_id(home, *id, errand)) return std::move(*found);
  }
  const std::vector<ListedRun> all = list_runs(home);
  std::set<std::string> names;
  for (const ListedRun& listed : std::vector(all.rbegin(), all.rend())) {
    if (word.empty() || listed.summary.name == word)
      return find_by_id(home, listed.summary.id, errand).value();
    names.insert(listed.summary.name);
  }
  if (all.empty()) fail("there are no runs in {} yet", home.folder().native());
  if (parse_integer(word))
    fail("there is no run {} in {}; 'wf status' lists them", word, home.folder().native());
  fail("no run is called '{}'; {}", word, suggest(word, {names.begin(), names.end()}));
}

}  // namespace fascicle::wf
