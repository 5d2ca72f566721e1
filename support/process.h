// Starting other programs, and recognising processes again later.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "support/environment.h"
#include "support/text.h"
#include "support/units.h"

namespace fascicle {

struct Command {
  Strings words;
  Variables environment = current_environment();
};

// Descriptors for a child; -1 is /dev/null.
struct Streams {
  int in = -1;
  int out = -1;
  int err = -1;
};

enum class ProcessGroup { kNew, kOurs };

// The child has default signal handling. Like a shell, this hands an executable with no "#!" line to sh.
pid_t spawn(const Command& command, const Streams& streams, ProcessGroup group = ProcessGroup::kNew);

// As a shell gives it: 128 + N after signal N.
int shell_status(int wait_status);

struct Captured {
  int status = 0;  // shell_status
  bool timed_out = false;
  std::string out;
  std::string err;

  bool succeeded() const { return status == 0 && !timed_out; }
};

// Runs a command to its end. At the timeout its process group is killed. Safe across threads.
Captured capture(const Command& command, Seconds timeout, std::string_view input = {});

// A process on this host, told apart from any later one with the same id.
struct ProcessIdentity {
  pid_t pid = 0;
  std::string birth;

  static ProcessIdentity of_self();
  bool alive() const;
  bool operator==(const ProcessIdentity&) const = default;
};

}  // namespace fascicle
