// A whole cluster on a clock of its own, running the real ticks, runners and store.
//
// Each process is a thread, and exactly one runs at a time. At every call to the disk or the scheduler the
// seed decides whether another goes next, so races are played out, and again alike.
#pragma once

#include <deque>
#include <list>
#include <random>
#include <semaphore>
#include <set>
#include <thread>

#include "engine/cluster/cluster.h"
#include "engine/store/home.h"
#include "tests/model/disk.h"
#include "tests/model/scheduler.h"
#include "tests/model/study.h"

namespace fascicle::model {

class World {
 public:
  explicit World(unsigned seed, bool like_grid_engine = false, std::int64_t cpus = 8);
  ~World();

  Time now = 1e9;
  FileServer server;
  Scheduler scheduler;
  SiteFile file;
  bool chance(double probability) { return std::uniform_real_distribution<>()(random_) < probability; }
  int between(int least, int most) { return std::uniform_int_distribution<>(least, most)(random_); }

  double lag = 0;                 // of the file system
  std::int64_t kill_at_step = 0;  // whichever process takes that step
  std::int64_t steps = 0;
  double kill_rate = 0;     // for each step
  double requeue_rate = 0;  // for each attempt
  // How an attempt's command ends; it succeeds if there is none.
  std::function<Outcome(const Run&, const Attempt&)> behaviour;

  struct Execution {
    RunId run;
    Attempt attempt;  // with the times and the outcome of its command
  };
  std::deque<Execution> executions;
  Strings violations;  // of the invariants, as they happened
  std::int64_t most_cpus_busy = 0;

  // Each is a command on the login node, which starts when time next passes.
  void command(std::function<void(const Cluster&)> body);
  void run_workflow(Definition definition, const Capacity& limits = {});
  RunId fsl_sub(const Cluster& cluster, Definition definition);
  void tick();

  // Until `done`, or else nothing is left that could do anything.
  void pass_time(const std::function<bool()>& done = [] { return false; });
  // The same, with someone who ticks now and then, for as long as any run is running.
  void attend();

  // Those of the newest state, archived or not.
  std::vector<Run> runs();

 private:
  struct Process {
    Time started = 0;
    Time wakes = 0;
    JobRef job;
    bool signalled = false;
    bool killed = false;
    bool ended = false;
    std::binary_semaphore turn{0};
    std::thread thread;
  };
  struct Killed {};

  void start(const JobRef& job, std::function<void(const Cluster&)> body);
  void start_job(const JobRef& job);
  int run_tasks(const Cluster& cluster, RunId run, const std::string& token, const JobContext& context);
  void check_start(const Run& run, const Attempt& attempt);
  void enforce_time_limits();
  void step();
  void sleep(double seconds);

  std::mt19937 random_;
  std::deque<Mount> mounts_;
  std::list<Process> processes_;
  Process* current_ = nullptr;
  std::binary_semaphore director_{0};
  std::int64_t cpus_busy_ = 0;
  std::set<std::pair<RunId, TaskId>> executing_;
};

}  // namespace fascicle::model
