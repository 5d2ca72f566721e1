// Tasks on their way into one job.
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "engine/planner/room.h"

namespace fascicle {

// How tasks of one stage with one request are submitted.
struct Shape {
  Placed placed;      // of each element
  Resources granted;  // of each task
  std::int64_t pack = 1;
  std::int64_t most_tasks = 1;  // in one job

  std::int64_t elements_for(std::size_t tasks) const {
    return (static_cast<std::int64_t>(tasks) + pack - 1) / pack;
  }
};

// Throws, naming the limit, if the task can never run.
Shape shape_of(const Run& run, TaskId task, const Site& site, const SiteFile& file);

struct Batch {
  Run* run;
  const Shape* shape;
  std::vector<TaskId> tasks;
  std::vector<Dependency> after;
};

// Puts the batch's job into its run. `number` tells it from the tick's other jobs.
Intent enqueue(const Batch& batch, const Situation& situation, std::size_t number);

// What the parts of the planner share while they fill the queue.
class Feed {
 public:
  Feed(const Situation& now, Room& free, Decisions& decided)
      : situation(now), room(free), decisions(decided) {}

  // Null, after failing the task, if it can never run.
  const Shape* shape(Run& run, TaskId task);
  void submit(Batch batch);

  const Situation& situation;
  Room& room;
  Decisions& decisions;

 private:
  std::map<std::tuple<RunId, StageId, Resources, bool>, Shape> shapes_;
};

}  // namespace fascicle
