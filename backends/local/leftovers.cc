#include "backends/local/leftovers.h"

#include <unistd.h>

#include <csignal>
#include <set>

#include "engine/runner/launch.h"
#include "support/error.h"

namespace fascicle {
namespace {

// By a variable, not by a stored process id: ids are used again, and the driver may have died before storing
// one.
std::vector<pid_t> processes_with(const std::set<std::string, std::less<>>& markers) {
  std::vector<pid_t> found;
  for (const std::string& name : real_disk().list("/proc")) {
    const auto pid = parse_integer(name);
    if (!pid || *pid == ::getpid()) continue;
    try {
      const std::string environment = read_file(Path("/proc") / name / "environ", kAnySize);
      for (const std::string_view entry : split(environment, '\0')) {
        if (markers.contains(entry)) found.push_back(static_cast<pid_t>(*pid));
      }
    } catch (const Error&) {
      continue;  // another user's, or gone
    }
  }
  return found;
}

}  // namespace

void kill_leftovers(const Run& run) {
  std::set<std::string, std::less<>> markers;
  for (const auto& [task, attempts] : run.attempts()) {
    if (attempts.back().outcome == Outcome::kRunning)
      markers.insert(fmt::format("{}={}", kAttemptMarker, attempt_token(attempts.back())));
  }
  const Time deadline = wall_time() + 30;
  while (!markers.empty()) {
    const std::vector<pid_t> alive = processes_with(markers);
    if (alive.empty()) return;
    if (wall_time() > deadline)
      fail("process {}, left from run {}, does not die; try again once it has", alive[0], run.id());
    for (const pid_t pid : alive) ::kill(::getpgid(pid) == pid ? -pid : pid, SIGKILL);
    sleep_for(0.02);
  }
}

}  // namespace fascicle
