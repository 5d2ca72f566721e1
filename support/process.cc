#include "support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <vector>

#include "support/error.h"

namespace fascicle {
namespace {

constexpr long kPidfdOpen = 434;  // the same on every architecture; older headers lack it

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

int start(const Path& program, Strings words, Strings& variables, const Streams& streams, ProcessGroup group,
          pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const std::array<int, 3> sources = {streams.in, streams.out, streams.err};
  for (int fd = 0; fd < 3; ++fd) {
    if (sources[fd] < 0) {
      posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    } else if (sources[fd] != fd) {
      posix_spawn_file_actions_adddup2(&actions, sources[fd], fd);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // A shell's background job ignores SIGINT and SIGQUIT, and would pass that on.
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGPIPE}) sigaddset(&signals, signal);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, (group == ProcessGroup::kNew ? POSIX_SPAWN_SETPGROUP : 0) |
                                            POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int code = posix_spawn(&pid, program.c_str(), &actions, &attributes, pointers_to(words).data(),
                               pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return code;
}

// Unlike a pipe it never blocks either side, and a daemon that keeps it open holds nobody up.
FileDescriptor memory_file() {
  FileDescriptor fd(::memfd_create("captured", MFD_CLOEXEC));
  if (!fd) fail_system("create", "a memory file");
  return fd;
}

std::string contents(const FileDescriptor& file) {
  std::string bytes(::lseek(file.get(), 0, SEEK_END), '\0');
  if (::pread(file.get(), bytes.data(), bytes.size(), 0) < 0) fail_system("read", "a program's output");
  return bytes;
}

// The boot and the clock tick of a process's start; nothing if it has ended.
std::optional<std::string> birth_of(pid_t pid) {
  const FileDescriptor fd(::open(fmt::format("/proc/{}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> buffer;
  const ssize_t size = fd ? ::read(fd.get(), buffer.data(), buffer.size()) : 0;
  if (size <= 0) return std::nullopt;
  const std::string_view line(buffer.data(), size);
  const auto fields = split_words(line.substr(line.rfind(')') + 1));
  constexpr int kState = 0, kStartTime = 19;
  if (fields.at(kState) == "Z") return std::nullopt;
  static const std::string boot = read_file("/proc/sys/kernel/random/boot_id", kAnySize).substr(0, 8);
  return boot + std::string(fields.at(kStartTime));
}

}  // namespace

pid_t spawn(const Command& command, const Streams& streams, ProcessGroup group) {
  const std::string& name = command.words.at(0);
  const std::optional<Path> program = find_program(name, command.environment);
  if (!program) fail("cannot run {}: no such program", name);
  Strings variables;
  variables.reserve(command.environment.size());
  for (const auto& [variable, value] : command.environment) variables.push_back(variable + "=" + value);
  pid_t pid = 0;
  int code = start(*program, command.words, variables, streams, group, pid);
  if (code == ENOEXEC) {
    Strings words = {"sh", program->native()};
    words.insert(words.end(), command.words.begin() + 1, command.words.end());
    code = start("/bin/sh", std::move(words), variables, streams, group, pid);
  }
  if (code != 0) fail_system("run", name, code);
  return pid;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

Captured capture(const Command& command, Seconds timeout, std::string_view input) {
  using Clock = std::chrono::steady_clock;
  const FileDescriptor in = memory_file(), out = memory_file(), err = memory_file();
  write_all(in.get(), input, "a program's input");
  ::lseek(in.get(), 0, SEEK_SET);
  const Clock::time_point started = Clock::now();
  const pid_t pid = spawn(command, {in.get(), out.get(), err.get()});

  Captured captured;
  int status = 0;
  const FileDescriptor process(static_cast<int>(::syscall(kPidfdOpen, pid, 0)));
  while (::waitpid(pid, &status, WNOHANG) == 0) {
    const auto waited = std::chrono::duration_cast<std::chrono::microseconds>(Clock::now() - started);
    if (waited >= std::chrono::seconds(timeout) && !std::exchange(captured.timed_out, true))
      ::kill(-pid, SIGKILL);
    // Before Linux 5.3 nothing wakes us, so pause for a fiftieth of the time so far.
    constexpr std::int64_t kLongestPause = 100000;
    const timespec pause = {
        0,
        1000 * (process ? kLongestPause : std::min<std::int64_t>(100 + waited.count() / 50, kLongestPause))};
    pollfd ended = {process.get(), POLLIN, 0};
    ::ppoll(&ended, 1, &pause, nullptr);
  }
  captured.status = shell_status(status);
  captured.out = contents(out);
  captured.err = contents(err);
  return captured;
}

ProcessIdentity ProcessIdentity::of_self() { return {::getpid(), birth_of(::getpid()).value_or("")}; }

bool ProcessIdentity::alive() const { return pid > 0 && birth_of(pid) == birth; }

}  // namespace fascicle
