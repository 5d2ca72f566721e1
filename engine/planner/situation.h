// What the planner for a cluster is given, and what it answers.
#pragma once

#include <string>
#include <vector>

#include "engine/planner/census.h"
#include "engine/site/site_file.h"

namespace fascicle {

// Jobs have no token for slurmrestd, unless they can make one.
inline bool can_nodes_submit(const Site& site, const SiteFile& file) {
  return site.nodes_can_submit && file.nodes_can_submit &&
         !(file.slurmrestd && file.slurmrestd->token_command.empty());
}

struct Situation {
  const Site& site;
  const SiteFile& file;
  const Census& census;
  Time now = 0;
  Job stamp;         // what each new job starts from: who submits it and when, and the stem of its token
  JobRef self;       // the job in which this tick runs, if any
  RunId naming = 0;  // a run that takes its job's id, if one job carries all of it
};

// A job to submit. Its dependencies on other intents of the same tick name their tokens in place of ids.
struct Intent {
  RunId run = 0;  // zero for the tick job
  JobSpec spec;   // less what it executes
};

// The state already has these; the scheduler and the logs are still to hear of them.
struct Decisions {
  std::vector<JobRef> cancels;
  std::vector<Intent> intents;                     // parents first
  std::vector<std::pair<RunId, Attempt>> endings;  // that no runner recorded

  std::int64_t jobs_before = 0;  // the user's, as a limit on submitted jobs counts them
  bool probing = false;          // for a hidden limit, so that another tick may find more room
  bool unsettled = false;        // another tick within seconds may see more than this one
  bool can_be_carried = true;    // whether the limits leave a slot for a tick job beside the work

  // Records an ending in the run too.
  void end(Run& run, Attempt attempt) {
    run.record(attempt);
    endings.emplace_back(run.id(), std::move(attempt));
  }
};

// The ending of a task that did not get as far as starting.
inline Attempt stillborn(const Run& run, TaskId task, Outcome outcome, std::string why, Time now) {
  return {.task = task,
          .number = run.next_attempt(task),
          .outcome = outcome,
          .detail = std::move(why),
          .started = now,
          .ended = now};
}

}  // namespace fascicle
