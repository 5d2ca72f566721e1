#include "backends/local/foreground.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "support/error.h"

namespace fascicle {
namespace {

// A signal that we were told to ignore (nohup, a shell's background job) stays ignored.
bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

[[noreturn]] void be_child(pid_t parent, const std::function<int()>& body) {
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  ::prctl(PR_SET_NAME, "fascicle-driver");
  if (::getppid() != parent) ::_exit(kExitFailure);
  // Whoever reads our output may go away, and the tasks must not be lost for that.
  std::signal(SIGPIPE, SIG_IGN);
  ::_exit(report_errors(program_invocation_short_name, body));
}

}  // namespace

int run_detached_from_terminal(const std::function<int()>& body) {
  sigset_t signals, before;
  sigemptyset(&signals);
  std::signal(SIGCHLD, SIG_DFL);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGCONT, SIGUSR1, SIGCHLD}) {
    if (!is_ignored(signal)) sigaddset(&signals, signal);
  }
  ::sigprocmask(SIG_BLOCK, &signals, &before);
  std::fflush(nullptr);
  const pid_t parent = ::getpid(), child = ::fork();
  if (child < 0) fail_system("start", "a process");
  if (child == 0) be_child(parent, body);

  int status = 0, ending_signal = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    const int signal = ::sigwaitinfo(&signals, nullptr);
    if (signal <= 0 || signal == SIGCHLD) continue;
    ::kill(child, signal);
    if (signal == SIGTSTP) ::raise(SIGSTOP);
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) ending_signal = signal;
  }
  ::sigprocmask(SIG_SETMASK, &before, nullptr);
  if (WIFSIGNALED(status))
    fail("the process that ran the tasks was killed by signal {}; 'wf resume' goes on", WTERMSIG(status));
  if (ending_signal != 0) ::raise(ending_signal);
  return WEXITSTATUS(status);
}

}  // namespace fascicle
