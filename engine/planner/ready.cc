#include "engine/planner/ready.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <list>

namespace fascicle {
namespace {

// Until a stage with `auto` resources is sized, only so many of its tasks are out.
constexpr std::int64_t kPilots = kTasksToSizeBy + 1;

std::int64_t in_flight(const TaskCounts& counts) {
  return counts[TaskState::kQueued] + counts[TaskState::kRunning];
}

// The ready tasks of one run, in the order in which they should go.
class Picker {
 public:
  Picker(Run& run, const RunFinder& find, Feed& feed) : run_(run), holds_(run, find), feed_(feed) {
    if (is_held_as_a_whole()) return;
    for (StageId stage = 0; stage < run.definition().stages.size(); ++stage) {
      if (const std::int64_t due = count_due(run, stage); due > 0)
        stages_.push_back({stage, run.ready(stage).begin(), due});
    }
  }

  // False when there is no further task.
  bool pick(std::list<Batch>& batches) {
    while (!stages_.empty()) {
      const auto first = std::ranges::min_element(stages_, {}, [](const Cursor& cursor) {
        return std::pair(cursor.next->first, -std::int64_t{cursor.stage});
      });
      // Failing the task would take it out from under the cursor.
      const TaskId task = (first->next++)->second;
      const Shape* shape = holds_.unmet(task).empty() ? feed_.shape(run_, task) : nullptr;
      const std::optional<Room::Refusal> refusal =
          shape != nullptr ? add(task, *shape, batches) : std::nullopt;
      const bool added = shape != nullptr && !refusal;
      if (refusal && !std::exchange(lacks_room_, true)) run_.info.waiting_for = refusal->reason;
      if (refusal && refusal->closes_run) {
        stages_.clear();
      } else if (refusal || first->next == run_.ready(first->stage).end() || (added && --first->due == 0)) {
        stages_.erase(first);
      }
      if (added) return true;
    }
    return false;
  }

  bool lacks_room() const { return lacks_room_; }

 private:
  struct Cursor {
    StageId stage;
    std::set<Run::Rank>::const_iterator next;
    std::int64_t due;
  };

  bool is_held_as_a_whole() {
    if (!run_.definition().submission) return false;
    const auto queued = std::ranges::find_if(
        holds_.foreign(), [&](const Hold& hold) { return !feed_.situation.census.of(hold.id).empty(); });
    const std::vector<Holds::Parent> unmet = holds_.unmet(run_.ready(0).begin()->second);
    if (!unmet.empty()) run_.info.waiting_for = fmt::format("job {} to end", unmet.front().run->public_id());
    if (queued != holds_.foreign().end()) run_.info.waiting_for = fmt::format("job {} to end", queued->id);
    return queued != holds_.foreign().end() || (!unmet.empty() && !holds_.differ_by_task());
  }

  std::optional<Room::Refusal> add(TaskId task, const Shape& shape, std::list<Batch>& batches) {
    Batch*& batch = open_[&shape];
    const bool opens = batch == nullptr || std::ssize(batch->tasks) == shape.most_tasks;
    const auto& submission = run_.definition().submission;
    // The scheduler throttles each job on its own.
    if (opens && submission && submission->array_limit > 0 && picked_ > 0 &&
        picked_ + in_flight(run_.counts()) >= submission->array_limit)
      return Room::Refusal{"its own earlier tasks (--array_limit)"};
    if (opens || std::ssize(batch->tasks) % shape.pack == 0) {
      if (auto refusal = feed_.room.take({shape.placed, run_.info.limits, 1, opens ? 1 : 0})) return refusal;
    }
    if (opens) batch = &batches.emplace_back(Batch{&run_, &shape, {}, foreign_dependencies(run_, holds_)});
    batch->tasks.push_back(task);
    ++picked_;
    return std::nullopt;
  }

  Run& run_;
  Holds holds_;
  Feed& feed_;
  std::vector<Cursor> stages_;
  std::map<const Shape*, Batch*> open_;
  std::int64_t picked_ = 0;
  bool lacks_room_ = false;
};

struct Lane {
  std::deque<Picker> pickers;
  std::int64_t tasks_out = 0;
};

// A dependant can wait for a whole job or for a few elements, so an array is cut where its tasks have
// different dependants: one subject's merge must not wait for another subject's parts.
std::vector<std::vector<TaskId>> cut_by_dependants(const Batch& batch, const Site& site) {
  const Graph& graph = batch.run->graph();
  std::map<GroupId, bool> matters;
  std::map<std::vector<GroupId>, std::size_t> piece_of;
  std::vector<std::vector<TaskId>> pieces;
  for (const TaskId task : batch.tasks) {
    std::vector<GroupId> groups;
    graph.for_groups_joined(task, [&](GroupId group) {
      const auto [known, is_new] = matters.try_emplace(group);
      if (is_new) {
        std::int64_t waiters = 0;
        graph.for_waiters(group, [&](TaskId waiter) { waiters += graph.is_placeholder(waiter) ? 0 : 1; });
        known->second =
            batch.run->unfinished_members(group) > 1 ? waiters > 0 : waiters > 1 && !site.depends_on_elements;
      }
      if (known->second) groups.push_back(group);
    });
    const auto [piece, is_new] = piece_of.try_emplace(std::move(groups), pieces.size());
    if (is_new) pieces.emplace_back();
    pieces[piece->second].push_back(task);
  }
  return pieces;
}

void submit_in_pieces(const Batch& batch, Feed& feed) {
  std::vector<std::vector<TaskId>> pieces = cut_by_dependants(batch, feed.situation.site);
  if (feed.room.take({batch.shape->placed, batch.run->info.limits, 0, std::ssize(pieces) - 1}))
    pieces = {batch.tasks};
  for (std::vector<TaskId>& tasks : pieces)
    feed.submit({batch.run, batch.shape, std::move(tasks), batch.after});
}

}  // namespace

std::int64_t count_due(const Run& run, StageId stage) {
  const int pack = run.definition().stages[stage].pack;
  const std::int64_t ready = std::ssize(run.ready(stage)), out = in_flight(run.counts(stage));
  if (const auto& submission = run.definition().submission)
    return submission->array_limit > 0 && out > 0 ? std::min(ready, submission->array_limit - out) : ready;
  if (!run.is_sized(stage)) return std::min(ready, kPilots - out - run.counts(stage)[TaskState::kSucceeded]);
  // While more are on their way, a pack is filled first.
  const bool more_to_come = run.counts(stage)[TaskState::kWaiting] > ready && in_flight(run.counts()) > out;
  return more_to_come ? ready - ready % pack : ready;
}

std::vector<Dependency> foreign_dependencies(const Run& run, const Holds& holds) {
  std::vector<Dependency> after;
  for (const Hold& hold : holds.foreign()) {
    after.push_back({{hold.id, hold.task},
                     run.definition().submission->strict_holds ? Dependency::Kind::kSucceeded
                                                               : Dependency::Kind::kEnded});
  }
  return after;
}

bool feed_ready_tasks(State& state, const RunFinder& find, Feed& feed) {
  std::list<Lane> lanes(1);
  for (auto& [id, run] : state.runs) {
    if (run.state() != RunState::kRunning) continue;
    Lane& lane = run.definition().submission ? lanes.front() : lanes.emplace_back();
    lane.tasks_out += in_flight(run.counts());
    if (run.counts()[TaskState::kWaiting] > 0) lane.pickers.emplace_back(run, find, feed);
  }
  std::list<Batch> batches;
  bool full = false;
  while (!lanes.empty()) {
    const auto lane = std::ranges::min_element(lanes, {}, &Lane::tasks_out);
    if (lane->pickers.empty()) {
      lanes.erase(lane);
    } else if (lane->pickers.front().pick(batches)) {
      ++lane->tasks_out;
    } else {
      full = full || lane->pickers.front().lacks_room();
      lane->pickers.pop_front();
    }
  }
  for (Batch& batch : batches) {
    if (full || batch.shape->pack > 1) {
      feed.submit(std::move(batch));
    } else {
      submit_in_pieces(batch, feed);
    }
  }
  return full;
}

}  // namespace fascicle
