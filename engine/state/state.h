// Everything that one store knows at one moment, and the records that change it.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/state/run.h"

namespace fascicle {

// A file of finished runs and settled attempts. It never changes.
struct Archive {
  std::string name;
  RunId first_run = 0;
  RunId last_run = 0;
  bool has_outputs = false;  // whether one of its runs declares any
};

struct State {
  std::map<RunId, Run> runs;      // those that are active, or ended lately
  std::vector<Archive> archives;  // oldest first

  Run* find(RunId id);
  const Run* find(RunId id) const;
};

// One fact about one run. Applying it a second time changes nothing.
struct Record {
  RunId run = 0;
  std::variant<RunData, Attempt, Reading> fact;
};

// False if the state does not have the record's run.
bool apply(State& state, Record record);

}  // namespace fascicle
