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
  // Blocks `signals`, which wait() then reports.
  explicit Supervisor(std::initializer_list<int> signals);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  // Kills whatever still runs.
  ~Supervisor();

  // If the process cannot start, wait() reports the attempt as failed.
  void start(Launch launch);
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
  static void stop(pid_t pid, Child& child, int signal, Outcome outcome);

  sigset_t signals_;
  std::map<pid_t, Child> children_;
  std::vector<Attempt> ended_;
  std::optional<double> suspended_at_;
  std::int64_t memory_kills_;
};

}  // namespace fascicle
