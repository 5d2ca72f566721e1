#include "support/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace fascicle {
namespace {

// The contents of a control file in this process's cgroup (version 2) and in each one above it.
Strings cgroup_settings(std::string_view file) {
  Strings settings;
  const std::string membership = read_file_if_present("/proc/self/cgroup", kAnySize).value_or("");
  for (const std::string_view line : split_lines(membership)) {
    if (!line.starts_with("0::")) continue;
    for (Path group = line.substr(3);; group = group.parent_path()) {
      const Path path = "/sys/fs/cgroup" / group.relative_path() / file;
      if (::access(path.c_str(), R_OK) == 0) settings.emplace_back(trim(read_file(path, kAnySize)));
      if (!group.has_relative_path()) break;
    }
  }
  return settings;
}

}  // namespace

std::optional<std::string> environment_value(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string expand_home(const std::string& path) {
  return path.starts_with("~/") ? environment_value("HOME").value_or("~") + path.substr(1) : path;
}

int usable_cores() {
  cpu_set_t mask;
  std::int64_t cores = ::sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask)
                                                                       : std::thread::hardware_concurrency();
  for (const std::string& setting : cgroup_settings("cpu.max")) {
    const auto words = split_words(setting);
    const auto quota = parse_integer(words.at(0)), period = parse_integer(words.at(1));
    if (quota && period) cores = std::min(cores, (*quota + *period - 1) / *period);
  }
  for (const char* name : {"WF_CPUS", "SLURM_CPUS_ON_NODE", "NSLOTS"}) {
    const auto allocated = parse_integer(environment_value(name).value_or(""));
    if (allocated && *allocated > 0) cores = std::min(cores, *allocated);
  }
  return static_cast<int>(std::max<std::int64_t>(cores, 1));
}

Bytes usable_memory() {
  Bytes memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  for (const std::string& setting : cgroup_settings("memory.max")) {
    memory = std::min(memory, parse_integer(setting).value_or(memory));
  }
  return memory;
}

std::string host_name() {
  std::array<char, 256> name{};
  if (::gethostname(name.data(), name.size() - 1) != 0) fail_system("find", "this machine's name");
  return name.data();
}

Path install_prefix() {
  const Path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return folder.filename() == "fascicle" ? folder.parent_path().parent_path() : folder.parent_path();
}

}  // namespace fascicle
