// The part of a Run that knows which job carries which task.
#include <algorithm>

#include "engine/state/run.h"

namespace fascicle {

const Job* Run::find_job(std::string_view token) const {
  const auto found =
      std::find_if(jobs_.begin(), jobs_.end(), [&](const Job& job) { return job.token == token; });
  return found == jobs_.end() ? nullptr : &*found;
}

bool Run::has_open_intent() const {
  return std::ranges::any_of(jobs_, [](const Job& job) { return job.id.empty(); });
}

void Run::enqueue(Job job) {
  for (const TaskId task : job.tasks) set_state(task, TaskState::kQueued);
  jobs_.push_back(std::move(job));
}

void Run::give_back(Job& job, const std::vector<TaskId>& tasks) {
  const std::set<TaskId> given(tasks.begin(), tasks.end());
  for (TaskId& task : job.tasks) {
    if (task != kNoTask && given.contains(task) && states_[task] == TaskState::kQueued)
      set_state(std::exchange(task, kNoTask), TaskState::kWaiting);
  }
}

void Run::record(const JobNews& news) {
  auto* job = const_cast<Job*>(find_job(news.token));
  if (job == nullptr) return;
  if (news.kind == JobNews::Kind::kNotReady) give_back(*job, news.tasks);
  if (!job->id.empty()) return;
  job->id = news.id;
  if (!news.message.empty()) info.waiting_for = "the scheduler to take its jobs again: " + news.message;
  if (job->names_run) info.job_id = parse_integer(news.id).value_or(0);
  // With no submitter left to outlive, only the deadline ends the intent.
  if (news.kind == JobNews::Kind::kUnsure) job->submitting_host.clear();
  if (news.kind == JobNews::Kind::kUnsent || news.kind == JobNews::Kind::kNoRoom) forget_job(news.token);
}

void Run::forget_job(std::string_view token) {
  auto* job = const_cast<Job*>(find_job(token));
  if (job == nullptr) return;
  give_back(*job, job->tasks);
  jobs_.erase(jobs_.begin() + (job - jobs_.data()));
}

void Run::prune_jobs() {
  for (Job& job : jobs_) {
    for (TaskId& task : job.tasks) {
      if (task != kNoTask && states_[task] != TaskState::kQueued && states_[task] != TaskState::kRunning)
        task = kNoTask;
    }
  }
}

}  // namespace fascicle
