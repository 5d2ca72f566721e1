// Carries one run to its end on this machine.
#pragma once

#include <csignal>
#include <map>
#include <optional>

#include "engine/backend.h"
#include "engine/planner/packing.h"
#include "engine/runner/supervisor.h"
#include "engine/store/journal.h"

namespace fascicle {

// How `wf cancel` tells a driver to stop for good.
inline constexpr int kCancelSignal = SIGUSR1;

class Driver {
 public:
  // This process is the run's driver. `gpus` has `machine.gpus` names or more.
  Driver(const Store& store, Run& run, const Capacity& machine, Strings gpus, Observer& observer);

  // For a run that the store does not have yet. This costs far less than a snapshot.
  void admit() { journal_.append({run_.id(), run_.data()}); }

  void drive();

 private:
  struct Share {
    Resources resources;
    Strings gpus;
  };

  void start_what_fits();
  void start(const Start& start);
  void note_end(const Attempt& attempt);
  void on_signal(int signal);
  void wait_for_events(double seconds);
  void cancel_unstarted();
  void checkpoint();

  const Store& store_;
  Run& run_;
  const Capacity machine_;
  Observer& observer_;
  const Variables environment_ = current_environment();
  const std::string host_;
  const std::string token_ = unique_token();
  Supervisor supervisor_;
  Journal journal_;
  Capacity free_;
  Strings free_gpus_;
  std::map<TaskId, Share> in_use_;
  bool suspended_ = false;
  std::optional<Outcome> stopping_;
};

}  // namespace fascicle
