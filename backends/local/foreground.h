#pragma once

#include <functional>

namespace fascicle {

// Runs `body` in a child process with a session of its own, and passes the terminal's signals on to it.
// If this process is killed outright the child gets SIGTERM, so that even then it stops its tasks and records
// which had finished. The child starts with those signals blocked. Returns its exit status; if one of the
// signals ended the work, this process dies of it, as shells expect.
int run_detached_from_terminal(const std::function<int()>& body);

}  // namespace fascicle
