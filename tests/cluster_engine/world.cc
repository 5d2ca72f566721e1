#include "tests/cluster_engine/world.h"

#include <algorithm>
#include <cstring>

#include "engine/cluster/admission.h"
#include "engine/cluster/job_runner.h"
#include "support/error.h"

namespace {

std::uint64_t tokens_drawn = 0;

}  // namespace

extern "C" {
pid_t __wrap_getpid() { return 1; }
ssize_t __wrap_getrandom(void* buffer, size_t size, unsigned /*flags*/) {
  const std::uint64_t scrambled = ++tokens_drawn * 0x9e3779b97f4a7c15;
  std::memcpy(buffer, &scrambled, std::min(size, sizeof scrambled));
  return static_cast<ssize_t>(size);
}
}

namespace fascicle::model {
namespace {

constexpr double kSchedulingInterval = 2;
constexpr double kMostTime = 30.0 * 24 * 3600;
constexpr int kNodes = 3;
constexpr const char* kHome = "/home";

struct Silent : Observer {
  int finished(const Run& /*run*/) override { return 0; }
};

}  // namespace

World::World(unsigned seed, bool like_grid_engine, std::int64_t cpus)
    : scheduler(now, cpus, like_grid_engine), random_(seed) {
  tokens_drawn = seed;
  for (int host = 0; host <= kNodes; ++host) {
    Mount& mount = mounts_.emplace_back(server, now);
    mount.step = [this] { step(); };
    mount.sleep = [this](double seconds) { sleep(seconds); };
    mount.misbehaves = [this] { return chance(0.3); };
  }
  scheduler.step = [this] { step(); };
  scheduler.on_signal = [this](const JobRef& job) {
    for (Process& process : processes_) {
      if (process.job != job) continue;
      process.signalled = true;
      process.wakes = std::min(process.wakes, now);
    }
  };
}

World::~World() {
  for (Process& process : processes_) {
    process.killed = true;
    current_ = &process;
    process.turn.release();
    director_.acquire();
    process.thread.join();
  }
}

void World::sleep(double seconds) {
  Process& self = *current_;
  if (self.killed) throw Killed();
  self.wakes = now + seconds;
  director_.release();
  self.turn.acquire();
  if (self.killed) throw Killed();
}

void World::step() {
  if (current_ == nullptr) return;
  if (++steps == kill_at_step || (kill_rate > 0 && chance(kill_rate))) current_->killed = true;
  if (current_->killed) throw Killed();
  // Now and then a process stalls for longer than any deadline.
  if (chance(0.03)) sleep(chance(0.005) && kill_rate > 0 ? 300 : 0.01 * between(0, 10));
}

void World::start(const JobRef& job, std::function<void(const Cluster&)> body) {
  Process& process = processes_.emplace_back();
  process.wakes = process.started = now;
  process.job = job;
  const int host = job.id.empty() ? 0 : between(1, kNodes);
  mounts_[host].lag = lag;
  process.thread = std::thread([this, &process, host, body = std::move(body)] {
    process.turn.acquire();
    try {
      body({Home(mounts_[host], kHome).store("model"),
            scheduler,
            scheduler.site,
            file,
            static_cast<Seconds>(lag),
            {},
            std::to_string(host),
            [this] { return now; },
            [&process] { return process.signalled; }});
    } catch (const Killed&) {
      process.killed = true;
    } catch (const Error& error) {
      if (!scheduler.down && !server.full && !std::string_view(error.what()).ends_with("later"))
        violations.emplace_back(error.what());
    }
    process.ended = true;
    director_.release();
  });
}

void World::check_start(const Run& run, const Attempt& attempt) {
  const auto violate = [&](const char* what) {
    violations.push_back(fmt::format("{} of {}, attempt {}: {}", run.graph().name(attempt.task), run.id(),
                                     attempt.number, what));
  };
  if (!executing_.emplace(run.id(), attempt.task).second) violate("runs twice at once");
  std::set<TaskId> succeeded;
  for (const Execution& earlier : executions) {
    if (earlier.run != run.id()) continue;
    if (earlier.attempt.outcome == Outcome::kSucceeded) succeeded.insert(earlier.attempt.task);
    if (earlier.attempt.task == attempt.task && earlier.attempt.number == attempt.number)
      violate("has run before");
  }
  run.graph().for_groups_awaited(attempt.task, [&](GroupId group) {
    run.graph().for_members(group, [&](TaskId parent) {
      if (!succeeded.contains(parent)) violate("starts before a parent has succeeded");
    });
  });
  most_cpus_busy = std::max(most_cpus_busy, cpus_busy_ += attempt.granted.cpus);
}

// As the real job's process does, with a pause for the command.
int World::run_tasks(const Cluster& cluster, RunId run, const std::string& token, const JobContext& context) {
  JobRunner runner(cluster, run, token, context);
  if (!runner.job()) return kExitNotRun;
  bool watched = runner.keep_watch();
  int status = kExitNotRun;
  while (std::optional<Attempt> attempt = runner.claim_next()) {
    check_start(*runner.run(), *attempt);
    Attempt& execution = executions.emplace_back(Execution{run, *attempt}).attempt;
    execution.started = now;
    const auto stop = [&] {
      executing_.erase({run, attempt->task});
      cpus_busy_ -= attempt->granted.cpus;
      execution.ended = now;
    };
    try {
      sleep(chance(0.3) ? 0 : between(1, 100));
      if (!watched) watched = runner.keep_watch();
    } catch (const Killed&) {
      stop();
      throw;
    }
    stop();
    if (chance(requeue_rate)) scheduler.requeue(context.job);
    if (cluster.interrupted()) {
      runner.note_signal(*attempt);
      return 143;
    }
    attempt->outcome = execution.outcome =
        behaviour ? behaviour(*runner.run(), *attempt) : Outcome::kSucceeded;
    attempt->ended = now;
    attempt->peak_memory = kGibibyte;
    status = attempt->exit_status = attempt->outcome == Outcome::kSucceeded ? 0 : 1;
    runner.finish(*attempt);
  }
  runner.leave();
  return status;
}

void World::start_job(const JobRef& job) {
  const Scheduler::Element element = scheduler.queue().at(job);
  start(job, [this, job, element](const Cluster& cluster) {
    const RunId run = parse_integer(element.spec->words.at(0)).value();
    const JobContext context{job, element.restarts};
    int status = 0;
    if (run == 0) run_keeper(cluster, element.spec->token, context);
    if (run != 0) status = run_tasks(cluster, run, element.spec->token, context);
    // It takes a scheduler a moment to see that a job has ended.
    sleep(0.1 * between(0, 10));
    scheduler.end(job, {status == 0 ? Outcome::kSucceeded : Outcome::kFailed, status});
    current_->job = {};
  });
}

void World::command(std::function<void(const Cluster&)> body) { start({}, std::move(body)); }

void World::run_workflow(Definition definition, const Capacity& limits) {
  command([this, definition = std::move(definition), limits](const Cluster& cluster) {
    Run run = new_run(Home(cluster.store.disk(), kHome).new_run_id(), definition, now);
    run.info.limits = limits;
    Silent silent;
    admit_workflow(
        cluster, [&](State& state) -> Run& { return state.runs.try_emplace(run.id(), run).first->second; },
        silent);
  });
}

RunId World::fsl_sub(const Cluster& cluster, Definition definition) {
  Silent silent;
  return admit_submission(cluster,
                          new_run(Home(cluster.store.disk(), kHome).new_run_id(), std::move(definition), now),
                          silent)
      .public_id();
}

void World::tick() {
  command([](const Cluster& cluster) {
    Store::View view;
    fascicle::tick(cluster, view);
  });
}

void World::enforce_time_limits() {
  for (Process& process : processes_) {
    const auto element = scheduler.queue().find(process.job);
    if (element == scheduler.queue().end() || scheduler.down) continue;
    const Seconds limit = element->second.spec->resources.time;
    if (limit > 0 && now > process.started + static_cast<double>(limit)) process.killed = true;
  }
}

void World::pass_time(const std::function<bool()>& done) {
  const Time deadline = now + kMostTime;
  for (Time next_pass = now; (!processes_.empty() || !scheduler.queue().empty()) && !done();) {
    if (now > deadline) {
      violations.emplace_back("the work never ends");
      return;
    }
    const auto next = std::ranges::min_element(processes_, {}, &Process::wakes);
    if (next == processes_.end() || next->wakes > next_pass) {
      now = std::max(now, next_pass);
      next_pass = now + kSchedulingInterval;
      for (const JobRef& job : scheduler.start_eligible()) start_job(job);
      enforce_time_limits();
      continue;
    }
    now = std::max(now, next->wakes);
    current_ = &*next;
    next->turn.release();
    director_.acquire();
    current_ = nullptr;
    if (!next->ended) continue;
    next->thread.join();
    const auto element = scheduler.queue().find(next->job);
    if (element != scheduler.queue().end() && element->second.running)
      scheduler.end(next->job, {Outcome::kFailed, next->killed ? 137 : 1});
    processes_.erase(next);
  }
}

void World::attend() {
  constexpr int kMostVisits = 2000;
  const auto is_running = [](const Run& run) { return run.state() == RunState::kRunning; };
  for (int visits = 0; pass_time(), std::ranges::any_of(runs(), is_running); ++visits) {
    if (visits == kMostVisits) {
      violations.emplace_back("the work never ends, though someone ticks");
      return;
    }
    now += 60;
    tick();
  }
}

std::vector<Run> World::runs() {
  Mount fresh(server, now);
  const Store store = Home(fresh, kHome).store("model");
  std::vector<Run> all;
  for (const RunSummary& summary : store.summaries(store.read()))
    all.push_back(store.find(summary.id).value());
  return all;
}

}  // namespace fascicle::model
