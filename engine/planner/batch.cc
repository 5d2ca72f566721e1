#include "engine/planner/batch.h"

#include <algorithm>

#include "support/error.h"

namespace fascicle {
namespace {

constexpr int kMostElements = 1000;
// The workers of a packed job all read each other's records.
constexpr std::int64_t kMostPackedTasks = 2000;

bool ran_out(const Run& run, TaskId task, Outcome outcome) {
  return std::ranges::any_of(run.attempts(task),
                             [&](const Attempt& attempt) { return attempt.outcome == outcome; });
}

}  // namespace

Shape shape_of(const Run& run, TaskId task, const Site& site, const SiteFile& file) {
  const Stage& stage = run.graph().stage(task);
  const Resources declared = run.graph().resources(task);
  const Capacity caps = site_caps(site, file);
  Resources request = run.request(task);
  Placement placement = stage.placement;
  if (request != declared) {
    // We chose these amounts, so they yield to the limits; the user's own never do.
    if (ran_out(run, task, Outcome::kTimedOut)) placement.time_is_hint = false;
    if (ran_out(run, task, Outcome::kOutOfMemory)) placement.memory_is_hint = false;
    request.memory =
        std::min(request.memory, caps.within(run.info.limits).memory / std::max(placement.ranks, 1));
    request = cut_to_site(site, file, request, placement);
  }
  Shape shape{place(site, file, request, placement)};
  shape.granted = {shape.placed.resources.cpus, request.gpus, shape.placed.allowed_memory,
                   shape.placed.allowed_time};
  if (stage.pack > 1) {
    shape.pack = stage.pack;
    shape.granted.time = request.time;
  }
  if (stage.pack > 1 && request.time > 0) {
    request.time *= shape.pack;
    shape.pack =
        std::max<std::int64_t>(cut_to_site(site, file, request, placement).time / shape.granted.time, 1);
    request.time = shape.pack * shape.granted.time;
    shape.placed = place(site, file, request, placement);
  }
  check_caps(footprint(shape.placed.resources, placement.ranks), caps, run.info.limits);
  std::int64_t elements = site.max_array > 0 ? site.max_array : kMostElements;
  if (shape.pack > 1) elements = std::clamp<std::int64_t>(kMostPackedTasks / shape.pack, 1, elements);
  shape.most_tasks = elements * shape.pack;
  return shape;
}

Intent enqueue(const Batch& batch, const Situation& situation, std::size_t number) {
  Run& run = *batch.run;
  const Shape& shape = *batch.shape;
  const Placement& placement = shape.placed.placement;
  const std::int64_t elements = shape.elements_for(batch.tasks.size());
  const Definition& definition = run.definition();

  Job job = situation.stamp;
  job.token += fmt::format("{:03x}", number);
  job.stage = run.graph().stage_id(batch.tasks.front());
  job.tasks = batch.tasks;
  job.elements = elements > 1 ? static_cast<int>(elements) : 0;
  job.packed = shape.pack > 1;
  job.names_run = run.id() == situation.naming && batch.tasks.size() == run.graph().size();
  job.granted = shape.granted;
  job.resources = shape.placed.resources;
  job.resources.time = shape.placed.allowed_time;
  job.ranks = placement.ranks;
  job.queues = placement.queues;
  job.qos = placement.qos;
  job.account = placement.account;

  Intent intent{
      run.id(),
      {.token = job.token,
       .name = definition.submission ? definition.name
                                     : definition.name + "." + definition.stages[job.stage].name,
       .elements = job.elements,
       .throttle = definition.submission && job.elements > 0 ? definition.submission->array_limit : 0,
       .resources = shape.placed.resources,
       .placement = placement,
       .after = batch.after}};
  run.enqueue(std::move(job));
  return intent;
}

const Shape* Feed::shape(Run& run, TaskId task) {
  const std::tuple key(run.id(), run.graph().stage_id(task), run.request(task), run.attempts(task).empty());
  try {
    auto found = shapes_.find(key);
    if (found == shapes_.end())
      found = shapes_.emplace(key, shape_of(run, task, situation.site, situation.file)).first;
    return &found->second;
  } catch (const Error& error) {
    while (is_active(run.state(task)))
      decisions.end(run, stillborn(run, task, Outcome::kFailed, error.what(), situation.now));
    return nullptr;
  }
}

void Feed::submit(Batch batch) {
  if (batch.after.empty() && room.is_capped(batch.run->info.limits)) {
    for (const JobRef& job : room.leaving()) {
      if (job.element == 0 || situation.site.depends_on_elements) batch.after.push_back({job});
    }
  }
  decisions.intents.push_back(enqueue(batch, situation, decisions.intents.size()));
}

}  // namespace fascicle
