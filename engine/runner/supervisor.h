// Runs attempts as child processes, and says how each ended.
#pragma once

#include <sys/resource.h>

#include <csignal>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include "engine/runner/launch.h"

namespace fascicle {

// There is one in a process, and it must be the only parent of children there.
class Supervisor {
 public:
  // Blocks `signals`, which wait() then reports. A scheduler may know a job's processes only by their
  // group, so in a job they stay in ours, and there is one attempt at a time.
  explicit Supervisor(std::initializer_list<int> signals, ProcessGroup group = ProcessGroup::kNew);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  // Kills whatever still runs.
  ~Supervisor();

  // If the process cannot start, wait() reports the attempt as failed.
  // A time limit of zero is none.
  void start(Launch launch, Seconds time_limit);
  bool idle() const { return children_.empty() && ended_.empty(); }

  struct Events {
    std::vector<Attempt> ended;
    int signal = 0;
  };
  // Returns when something has happened, or after `seconds`. Ends attempts that are past their time.
  Events wait(double seconds);

  // Signals each attempt's whole process group, and kills it after a grace period. Whatever their exit
  // statuses, the attempts end with `outcome`.
  void stop_all(int signal, Outcome outcome);
  // Time spent suspended does not count towards time limits.
  void suspend();
  void unsuspend();

 private:
  struct Child {
    Launch launch;
    double deadline;  // on the steady clock: of its time limit or, once stopping, of its grace period
    std::optional<Outcome> stopped_with;
    bool reaped = false;  // while stopping, the rest of its group may live on
  };

  void reap();
  void note_exit(Child& child, int wait_status, const rusage& usage);
  void enforce_deadlines();
  void conclude(Launch& launch);
  void stop(pid_t pid, Child& child, int signal, Outcome outcome) const;
  // Signals all of an attempt's processes. False if there are none.
  bool send(pid_t pid, int signal) const;

  ProcessGroup group_;
  sigset_t signals_;
  std::map<pid_t, Child> children_;
  std::vector<Attempt> ended_;
  std::optional<double> suspended_at_;
  std::int64_t memory_kills_;
};

}  // namespace fascicle
