#include "backends/local/driver.h"

#include <unistd.h>

#include "engine/runner/annotate.h"
#include "engine/runner/late_axes.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle {
namespace {

// Keeps `wf status` quick, which reads the whole journal.
constexpr int kMostJournalRecords = 4000;
// After a signal, tasks on the point of finishing may do so, and need not be repeated.
constexpr double kSettlingSeconds = 0.2;

}  // namespace

Driver::Driver(const Store& store, Run& run, const Capacity& machine, Strings gpus, Observer& observer)
    : store_(store),
      run_(run),
      machine_(machine),
      observer_(observer),
      host_(host_name()),
      supervisor_({SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, kCancelSignal}),
      journal_(store, run.id(), run.info.driver),
      free_(machine),
      free_gpus_(std::move(gpus)) {}

void Driver::drive() {
  const std::string& folder = run_.definition().folder;
  if (::chdir(folder.c_str()) != 0) fail_system("enter the run's folder", folder);
  const bool has_own_logs = run_.definition().submission.has_value();
  if (!has_own_logs) make_folders(store_.log_folder(run_.id()), 0700);
  observer_.started(run_);
  while (true) {
    if (!stopping_ && !suspended_) start_what_fits();
    if (supervisor_.idle() && !suspended_) break;
    wait_for_events(0.5);
    if (journal_.size() >= kMostJournalRecords) checkpoint();
  }
  const auto conclude = [&](Run& run) {
    if (stopping_ == Outcome::kCancelled) run.cancel(wall_time());
    if (run.state() == RunState::kRunning) run.interrupt(wall_time());
  };
  conclude(run_);
  journal_.close();
  if (has_own_logs && !stopping_) return;  // the journal tells all, and a later call folds many at once
  store_.update([&](State& state) {
    Run* stored = state.find(run_.id());
    if (stored != nullptr && stored->info.driver == run_.info.driver) conclude(*stored);
  });
  ::rmdir(store_.log_folder(run_.id()).c_str());  // if no task printed anything
}

void Driver::start_what_fits() {
  for (const Record& record : read_due_axes(run_, wall_time())) {
    journal_.append(record);
    if (const auto* failure = std::get_if<Attempt>(&record.fact)) observer_.attempt_ended(run_, *failure);
  }
  for (const Start& planned : plan_starts(run_, machine_, free_)) start(planned);
}

void Driver::start(const Start& start) {
  const int ranks = std::max(run_.graph().stage(start.task).placement.ranks, 1);
  const Resources& all = start.resources;
  const Attempt attempt{
      .task = start.task,
      .number = run_.next_attempt(start.task),
      .started = wall_time(),
      .granted = {std::max(all.cpus / ranks, 1), all.gpus / ranks, all.memory / ranks, all.time},
      .host = host_,
      .job = token_};
  journal_.append({run_.id(), attempt});
  run_.record(attempt);
  free_.take(all);
  const auto taken = free_gpus_.begin() + all.gpus;
  const Strings& gpus = (in_use_[start.task] = {all, {free_gpus_.begin(), taken}}).gpus;
  free_gpus_.erase(free_gpus_.begin(), taken);

  Launch launch =
      prepare_launch(run_, store_, attempt,
                     {.environment = environment_, .mpi_launcher = {"mpirun", "-n", std::to_string(ranks)}});
  // FSL's scripts use GPUs without asking for them.
  const bool from_fsl_sub = run_.definition().submission.has_value();
  if (!from_fsl_sub || !gpus.empty()) launch.command.environment["CUDA_VISIBLE_DEVICES"] = join(gpus, ",");
  if (from_fsl_sub && run_.array_number(start.task) == 0) launch.input = STDIN_FILENO;
  supervisor_.start(std::move(launch), all.time);
}

void Driver::note_end(const Attempt& attempt) {
  journal_.append({run_.id(), attempt});
  run_.record(attempt);
  if (ended_badly(run_.state(attempt.task))) annotate_error_log(run_, store_, attempt);
  const Share share = std::move(in_use_.extract(attempt.task).mapped());
  free_.give_back(share.resources);
  free_gpus_.insert(free_gpus_.begin(), share.gpus.begin(), share.gpus.end());
  observer_.attempt_ended(run_, attempt);
}

void Driver::wait_for_events(double seconds) {
  const Supervisor::Events events = supervisor_.wait(seconds);
  for (const Attempt& attempt : events.ended) note_end(attempt);
  if (events.signal != 0) on_signal(events.signal);
  if (!suspended_) observer_.time_passed(run_);
}

void Driver::on_signal(int signal) {
  suspended_ = signal == SIGTSTP;
  if (signal == SIGTSTP) return supervisor_.suspend();
  if (signal == SIGCONT) return supervisor_.unsuspend();
  const Outcome outcome = signal == kCancelSignal ? Outcome::kCancelled : Outcome::kLost;
  if (stopping_) {
    if (outcome == Outcome::kCancelled) stopping_ = outcome;
    if (signal == SIGINT) supervisor_.stop_all(SIGKILL, outcome);
    return;
  }
  stopping_ = outcome;
  for (const Time end = wall_time() + kSettlingSeconds; !supervisor_.idle() && wall_time() < end;)
    wait_for_events(0.02);
  if (stopping_ == Outcome::kCancelled) cancel_unstarted();
  observer_.stopping(run_);
  supervisor_.stop_all(signal == kCancelSignal ? SIGTERM : signal, outcome);
}

// Before the running tasks end, or those that wait for them would count as blocked.
void Driver::cancel_unstarted() {
  run_.cancel_unstarted(wall_time());
  journal_.close();
  store_.update([&](State& state) { store_.revive(state, run_.id()).cancel_unstarted(wall_time()); });
}

void Driver::checkpoint() {
  journal_.close();
  store_.update([](State&) {});
  run_.take_settled_attempts();
}

}  // namespace fascicle
