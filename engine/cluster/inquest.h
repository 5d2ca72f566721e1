// Finds out what became of jobs that left the queue without a result.
#pragma once

#include <map>
#include <vector>

#include "engine/cluster/cluster.h"
#include "engine/planner/situation.h"

namespace fascicle {

// The jobs and elements that owe a result, or a tick, and are gone or stuck. Prunes the state's jobs.
std::vector<JobRef> find_defaulters(State& state, const Census& census);

class Inquest {
 public:
  // Asks the scheduler, if there is anything to ask. `self` is the job that this process runs in.
  Inquest(const Cluster& cluster, State& state, const Census& census, JobRef self);

  // Someone cancelled the tick job and no work, or work and not the tick job. If they are cancelling
  // everything, they may just not have finished.
  bool looks_half_done() const;

  // Ends the attempts and tasks concerned, and forgets the jobs that are gone. If everything was cancelled
  // from outside, stops the work that had not been submitted yet, too.
  void conclude(Decisions& decisions);

  // Those whose output in the job folder is no longer needed, once the conclusions are published.
  const std::vector<JobRef>& closed() const { return closed_; }

 private:
  const Ending* ending_of(const JobRef& job) const;
  bool seems_cancelled(const JobRef& job) const;
  bool has_waited(const JobRef& job, Seconds seconds);
  bool has_survivors() const;
  std::optional<Attempt> judge(const Run& run, Attempt attempt, const JobRef& job, bool started);
  void judge_open_attempts(Run& run, Decisions& decisions);
  void judge_unstarted(Run& run, const Job& job, Decisions& decisions);
  void stop_everything(const Decisions& decisions);

  const Cluster& cluster_;
  State& state_;
  const Census& census_;
  const JobRef self_;
  const Time now_;
  std::map<JobRef, Ending> endings_;
  std::map<std::string, Time, std::less<>> still_missing_;
  std::vector<JobRef> closed_;
  bool keeper_cancelled_ = false;
  bool work_seems_cancelled_ = false;
  bool work_was_cancelled_ = false;
  bool stopping_ = false;
};

}  // namespace fascicle
