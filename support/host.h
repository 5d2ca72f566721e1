// Facts about this machine and this process.
#pragma once

#include <optional>
#include <string>

#include "support/files.h"
#include "support/units.h"

namespace fascicle {

// Nothing if the variable is unset or empty.
std::optional<std::string> environment_value(const char* name);

// Puts $HOME in place of a leading "~/", for a path that no shell has seen.
std::string expand_home(const std::string& path);

// The cores that this process may keep busy: the least of its affinity mask, its cgroup's quota and
// the allocation that a scheduler or `wf` gave it.
int usable_cores();
// The machine's memory, or its cgroup's limit if that is less.
Bytes usable_memory();

std::string host_name();

// The folder that holds bin/, libexec/ and share/, found from the running program.
Path install_prefix();

}  // namespace fascicle
