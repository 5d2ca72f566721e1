#include "engine/store/store.h"

#include <algorithm>
#include <set>

#include "engine/store/codec.h"
#include "engine/store/snapshot.h"
#include "support/error.h"

namespace fascicle {
namespace {

// What may linger in the snapshot. More makes every reader slower; less makes more archive files.
constexpr int kMostFinishedRuns = 250;
constexpr std::int64_t kMostFinishedTasks = 20000;
constexpr std::int64_t kMostSettledAttempts = 4000;

bool is_finished(const Run& run) { return run.state() != RunState::kRunning; }

bool is_time_to_spill(const State& state) {
  std::int64_t runs = 0, tasks = 0, attempts = 0;
  for (const auto& [id, run] : state.runs) {
    runs += is_finished(run) ? 1 : 0;
    tasks += is_finished(run) ? run.graph().size() : 0;
    for (const auto& [task, all] : run.attempts()) attempts += is_done(run.state(task)) ? std::ssize(all) : 0;
  }
  return runs > kMostFinishedRuns || tasks > kMostFinishedTasks || attempts > kMostSettledAttempts;
}

bool covers(const Archive& archive, RunId id) { return archive.first_run <= id && id <= archive.last_run; }

RunId run_of_record(std::string_view name) { return parse_integer(split(name, '.').front()).value_or(0); }

}  // namespace

Store::Store(Disk& disk, Path folder)
    : disk_(&disk), folder_(std::move(folder)), head_(disk, folder_ / "head", 0) {}

Path Store::snapshot_path(const Baton::Value& generation) const {
  return folder_ / "snapshots" / (generation.name + ".db");
}

std::optional<Store::Loaded> Store::try_load(std::optional<RunId> only, bool with_open_records) const {
  Loaded loaded{head_.peek()};
  std::optional<std::string> bytes;
  if (loaded.head.number > 0 && !(bytes = disk_->read(snapshot_path(loaded.head)))) return std::nullopt;
  std::optional<SnapshotReader> snapshot;
  if (bytes) loaded.folded_before = snapshot.emplace(std::move(*bytes), snapshot_path(loaded.head)).folded();

  std::vector<std::pair<std::string, std::string>> fresh;
  for (const std::string& name : disk_->list(records_folder())) {
    const bool is_open = name.ends_with(kOpenSuffix);
    if (run_of_record(name) == 0 || (only && run_of_record(name) != *only) || (is_open && !with_open_records))
      continue;
    if (std::binary_search(loaded.folded_before.begin(), loaded.folded_before.end(), name)) continue;
    std::optional<std::string> records = disk_->read(records_folder() / name);
    if (!records && is_open) records = disk_->read(records_folder() / Path(name).stem());
    if (records) fresh.emplace_back(name, std::move(*records));
  }
  // Records go only after the baton has moved, so if it has not, none was missed.
  if (head_.peek() != loaded.head) return std::nullopt;

  if (snapshot) {
    loaded.state.archives = snapshot->archives();
    for (const RunId id : only ? std::vector{*only} : snapshot->run_ids()) {
      if (std::optional<RunData> data = snapshot->run(id)) loaded.state.runs.emplace(id, std::move(*data));
    }
  }
  for (const auto& [name, records] : fresh) {
    bool applied = true;
    for (Record& record : decode_records(records, (records_folder() / name).native())) {
      // A straggler for an archived run brings it back. Any other waits for its request to show.
      if (loaded.state.find(record.run) == nullptr && !std::holds_alternative<RunData>(record.fact)) {
        if (auto data = find_archived(loaded.state, record.run))
          loaded.state.runs.emplace(record.run, std::move(*data));
      }
      applied = apply(loaded.state, std::move(record)) && applied;
    }
    if (applied) loaded.folded_now.push_back(name);
  }
  return loaded;
}

Store::Loaded Store::load(std::optional<RunId> only, bool with_open_records) const {
  for (Patience patience(*disk_, folder_);; patience.wait()) {
    if (std::optional<Loaded> loaded = try_load(only, with_open_records)) return std::move(*loaded);
  }
}

State Store::read() const { return load(std::nullopt, true).state; }
State Store::read(RunId only) const { return load(only, true).state; }

SnapshotReader Store::open_archive(const Archive& archive) const {
  const Path path = folder_ / "archives" / archive.name;
  for (Patience patience(*disk_, path.parent_path());; patience.wait()) {
    if (std::optional<std::string> bytes = disk_->read(path)) return {std::move(*bytes), path};
  }
}

std::optional<RunData> Store::find_archived(const State& state, RunId id) const {
  for (auto archive = state.archives.rbegin(); archive != state.archives.rend(); ++archive) {
    if (!covers(*archive, id)) continue;
    if (std::optional<RunData> data = open_archive(*archive).run(id)) return data;
  }
  return std::nullopt;
}

std::optional<Run> Store::find(RunId id) const {
  State state = read(id);
  if (Run* run = state.find(id)) return std::move(*run);
  if (std::optional<RunData> data = find_archived(state, id)) return Run(std::move(*data));
  return std::nullopt;
}

Run& Store::revive(State& state, RunId id) const {
  if (Run* run = state.find(id)) return *run;
  std::optional<RunData> data = find_archived(state, id);
  if (!data) fail("there is no run {} in {}", id, folder_.native());
  return state.runs.emplace(id, std::move(*data)).first->second;
}

std::vector<RunSummary> Store::summaries(const State& state) const {
  std::map<RunId, RunSummary> newest;
  for (const Archive& archive : state.archives) {
    for (RunSummary& summary : open_archive(archive).summaries()) newest[summary.id] = std::move(summary);
  }
  for (const auto& [id, run] : state.runs) newest[id] = run.summary();
  std::vector<RunSummary> all;
  all.reserve(newest.size());
  for (auto& [id, summary] : newest) all.push_back(std::move(summary));
  return all;
}

std::vector<Attempt> Store::all_attempts(const Run& run) const {
  std::map<std::pair<TaskId, int>, Attempt> newest;
  const auto keep = [&](const std::vector<Attempt>& attempts) {
    for (const Attempt& attempt : attempts) newest[{attempt.task, attempt.number}] = attempt;
  };
  for (const Archive& archive : read(0).archives) {
    if (covers(archive, run.id())) keep(open_archive(archive).attempts(run.id()));
  }
  for (const auto& [task, attempts] : run.attempts()) keep(attempts);
  std::vector<Attempt> all;
  all.reserve(newest.size());
  for (auto& [key, attempt] : newest) all.push_back(std::move(attempt));
  return all;
}

void Store::for_runs_with_outputs(const std::function<bool(const Run&)>& visit) const {
  const State state = read();
  std::set<RunId> seen;
  bool wanted = true;
  for (const auto& [id, run] : state.runs) {
    seen.insert(id);
    if (run.definition().has_outputs()) wanted = visit(run) && wanted;
  }
  for (auto archive = state.archives.rbegin(); wanted && archive != state.archives.rend(); ++archive) {
    if (!archive->has_outputs) continue;
    const SnapshotReader reader = open_archive(*archive);
    for (const RunId id : reader.runs_with_outputs()) {
      if (seen.insert(id).second) wanted = visit(Run(*reader.run(id))) && wanted;
    }
  }
}

bool Store::publish(const std::string& name, const Record& record) const {
  return disk_->publish(records_folder() / name, encode_record(record));
}

void Store::spill(State& state, const Baton::Value& generation) const {
  SnapshotWriter writer;
  Archive archive{generation.name + ".db"};
  for (auto entry = state.runs.begin(); entry != state.runs.end();) {
    auto& [id, run] = *entry;
    const std::vector<Attempt> settled = run.take_settled_attempts();
    for (const Attempt& attempt : settled) writer.add(id, attempt);
    if (!settled.empty() || is_finished(run)) {
      if (archive.first_run == 0) archive.first_run = id;
      archive.last_run = id;
    }
    if (is_finished(run)) {
      writer.add(run);
      archive.has_outputs = archive.has_outputs || run.definition().has_outputs();
    }
    entry = is_finished(run) ? state.runs.erase(entry) : std::next(entry);
  }
  disk_->publish(folder_ / "archives" / archive.name, writer.finish());
  state.archives.push_back(archive);
}

bool Store::try_publish(Loaded& loaded) const {
  const Baton::Value next = loaded.head.successor();
  // The next snapshot forgets these names, so the files must be gone first.
  for (const std::string& name : loaded.folded_before) disk_->remove(records_folder() / name);
  if (is_time_to_spill(loaded.state)) spill(loaded.state, next);
  SnapshotWriter writer;
  for (const auto& [id, run] : loaded.state.runs) writer.add(run);
  for (const Archive& archive : loaded.state.archives) writer.add(archive);
  for (const std::string& name : loaded.folded_now) writer.add_folded(name);
  disk_->publish(snapshot_path(next), writer.finish());
  // A loser cannot be quite sure that it lost, so it leaves its files to a later winner.
  if (!head_.pass(loaded.head, next)) return false;
  // The old snapshot goes before the records: whoever can still read it can still read them.
  disk_->remove(snapshot_path(loaded.head));
  for (const std::string& name : loaded.folded_now) disk_->remove(records_folder() / name);
  remove_superseded(loaded.state, next);
  return true;
}

// Files of a generation up to ours that we do not name were left by writers that lost or died.
void Store::remove_superseded(const State& state, const Baton::Value& generation) const {
  std::set<Path> in_use = {snapshot_path(generation)};
  for (const Archive& archive : state.archives) in_use.insert(folder_ / "archives" / archive.name);
  for (const Path& folder : {folder_ / "snapshots", folder_ / "archives"}) {
    for (const std::string& name : disk_->list(folder)) {
      const std::int64_t number = Baton::Value::parse(name).number;
      if (number > 0 && number <= generation.number && !in_use.contains(folder / name))
        disk_->remove(folder / name);
    }
  }
}

State Store::update(const std::function<void(State&)>& change) const {
  for (Patience patience(*disk_, folder_);; patience.wait()) {
    Loaded loaded = load(std::nullopt, false);
    change(loaded.state);
    if (try_publish(loaded)) return std::move(loaded.state);
  }
}

}  // namespace fascicle
