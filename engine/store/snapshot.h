// The SQLite schema, which snapshots and archives share.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/state/state.h"
#include "engine/store/sqlite.h"

namespace fascicle {

class SnapshotWriter {
 public:
  SnapshotWriter();

  // With the attempts that it holds.
  void add(const Run& run);
  void add(RunId run, const Attempt& attempt);
  void add(const Archive& archive);
  // The name of a record file whose facts are in this snapshot.
  void add_folded(const std::string& name);

  std::string finish();

 private:
  Database database_;
  Statement runs_;
  Statement attempts_;
};

class SnapshotReader {
 public:
  SnapshotReader(std::string bytes, const Path& file);

  std::vector<RunSummary> summaries() const;
  std::optional<RunData> run(RunId id) const;
  std::vector<RunId> run_ids() const;
  std::vector<RunId> runs_with_outputs() const;
  std::vector<Attempt> attempts(RunId run) const;
  std::vector<Archive> archives() const;
  Strings folded() const;  // sorted

 private:
  std::vector<RunId> select_ids(const std::string& condition) const;

  Database database_;
  mutable Statement run_;
  mutable Statement attempts_;
};

}  // namespace fascicle
