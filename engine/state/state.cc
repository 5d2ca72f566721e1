#include "engine/state/state.h"

#include <algorithm>

namespace fascicle {
namespace {

void record_for_keeper(Dispatch& dispatch, const JobNews& news) {
  if (!dispatch.keeper || dispatch.keeper->job.token != news.token) return;
  Job& job = dispatch.keeper->job;
  if (news.kind == JobNews::Kind::kAccepted) {
    job.id = news.id;
  } else if (news.kind == JobNews::Kind::kUnsure) {
    job.submitting_host.clear();
  } else {
    if (!news.message.empty()) dispatch.keeper_problem = news.message;
    dispatch.keeper.reset();
  }
}

void learn_from_refusal(HiddenLimit& limit, const JobNews& news) {
  if (limit.refused == 0 || limit.accepted >= news.too_many) limit.accepted = 0;
  limit.refused = news.too_many;
  limit.time = news.time;
}

}  // namespace

const Run* State::find(RunId id) const {
  if (const auto found = runs.find(id); found != runs.end()) return &found->second;
  // Schedulers use their ids again in the end, so the newest run has it.
  const auto found =
      std::find_if(runs.rbegin(), runs.rend(), [&](const auto& run) { return run.second.public_id() == id; });
  return found == runs.rend() ? nullptr : &found->second;
}

Run* State::find(RunId id) { return const_cast<Run*>(std::as_const(*this).find(id)); }

bool State::has_running_run() const {
  return std::ranges::any_of(runs, [](const auto& run) { return run.second.state() == RunState::kRunning; });
}

bool apply(State& state, Record record) {
  if (auto* request = std::get_if<RunData>(&record.fact)) {
    state.runs.try_emplace(record.run, std::move(*request));
    return true;
  }
  const auto* news = std::get_if<JobNews>(&record.fact);
  if (news != nullptr && news->too_many > 0) learn_from_refusal(state.dispatch.hidden_limit, *news);
  if (news != nullptr && record.run == 0) {
    record_for_keeper(state.dispatch, *news);
    return true;
  }
  if (!state.runs.contains(record.run)) return false;
  Run* run = &state.runs.at(record.run);
  if (news != nullptr) run->record(*news);
  if (const auto* attempt = std::get_if<Attempt>(&record.fact)) run->record(*attempt);
  if (auto* reading = std::get_if<Reading>(&record.fact)) run->add_reading(std::move(*reading));
  return true;
}

}  // namespace fascicle
