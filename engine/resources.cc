#include "engine/resources.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace fascicle {

int parse_count(std::string_view key, std::string_view text, int least, int most) {
  const auto count = parse_integer(trim(text));
  if (!count || *count < least || *count > most) {
    fail("{} must be a whole number from {} to {}{}, not '{}'", key, least, most,
         key == "gpus" ? ", or auto" : "", text);
  }
  return static_cast<int>(*count);
}

std::string describe(const Resources& resources) {
  Strings parts = {counted(resources.cpus, "core")};
  if (resources.gpus > 0) parts.push_back(counted(resources.gpus, "GPU"));
  if (resources.memory > 0) parts.push_back(format_memory(resources.memory));
  if (resources.time > 0) parts.push_back(format_duration(resources.time));
  return join(parts, ", ");
}

void set_resource(Resources& resources, std::string_view key, std::string_view text) {
  if (key == "cpus") resources.cpus = parse_count(key, text, 1);
  if (key == "gpus") resources.gpus = parse_count(key, text, 0);
  if (key == "memory") resources.memory = parse_memory(text);
  if (key == "time") resources.time = parse_duration(text);
}

std::int64_t share_of(double fraction, std::int64_t total) {
  constexpr double kRounding = 1e-9;
  return std::max(static_cast<std::int64_t>(fraction * static_cast<double>(total) + kRounding),
                  std::min<std::int64_t>(total, 1));
}

void Capacity::take(const Resources& task, std::int64_t count) {
  tasks -= count;
  cpus -= count * task.cpus;
  gpus -= count * task.gpus;
  memory -= count * task.memory;
}

Capacity Capacity::within(const Capacity& other) const {
  return {std::min(tasks, other.tasks), std::min(cpus, other.cpus), std::min(gpus, other.gpus),
          std::min(memory, other.memory)};
}

}  // namespace fascicle
