// What a job does with the store: which task it may run, how it says so, and when it ticks. It starts no
// process.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "engine/cluster/tick.h"
#include "engine/planner/holds.h"

namespace fascicle {

class JobRunner {
 public:
  // Waits for the job to show in the store. A job that the store has given up gets no task.
  JobRunner(const Cluster& cluster, RunId run, const std::string& token, JobContext context);

  // Null if the store does not know them. The run moves with each call below.
  Run* run() { return view_.state.find(run_id_); }
  const std::optional<Job>& job() const { return job_; }

  // The start of an attempt that is now this job's, and no other's.
  std::optional<Attempt> claim_next();
  // The scheduler says to stop. Whether that is a timeout, a cancellation or a requeue, a tick finds out.
  void note_signal(Attempt attempt);
  void finish(const Attempt& attempt);

  // Queues a tick job if none is. False if that should be tried again later.
  bool keep_watch();
  // Gives back the tasks that were not ready, and sees to it that the work goes on without this job.
  void leave();
  bool gave_back() const { return !not_ready_.empty(); }

 private:
  enum class Parents { kDone, kNotDone, kDoneSoon };

  Holds holds();
  Parents check_parents(TaskId task);
  bool await_parents(TaskId task);
  std::optional<std::string> broken_hold(TaskId task);
  bool is_mine_to_start(TaskId task);
  bool has_time_for_another() const;
  std::optional<Attempt> claim(TaskId task);
  // For how long the job should stay and tick again, since otherwise the work would stall.
  Seconds time_to_linger(const std::optional<TickResult>& result);
  // Nothing if it was not needed, or failed.
  std::optional<TickResult> tick_if(const std::function<bool()>& needed);

  const Cluster& cluster_;
  const RunId run_id_;
  const JobContext context_;
  const Time started_;
  Store::View view_;
  std::optional<Job> job_;
  std::size_t tried_ = 0;
  double longest_task_ = 0;
  std::set<TaskId> not_ready_;
  bool gave_up_waiting_ = false;
  bool has_ticked_ = false;
  bool tick_failed_ = false;
  bool carried_ = true;
};

// The body of the tick job.
void run_keeper(const Cluster& cluster, const std::string& token, const JobContext& context);

}  // namespace fascicle
