#include "engine/state/state.h"

namespace fascicle {

const Run* State::find(RunId id) const {
  const auto found = runs.find(id);
  return found == runs.end() ? nullptr : &found->second;
}

Run* State::find(RunId id) { return const_cast<Run*>(std::as_const(*this).find(id)); }

bool apply(State& state, Record record) {
  if (auto* request = std::get_if<RunData>(&record.fact)) {
    state.runs.try_emplace(record.run, std::move(*request));
    return true;
  }
  Run* run = state.find(record.run);
  if (run == nullptr) return false;
  if (const auto* attempt = std::get_if<Attempt>(&record.fact)) run->record(*attempt);
  if (auto* reading = std::get_if<Reading>(&record.fact)) run->add_reading(std::move(*reading));
  return true;
}

}  // namespace fascicle
