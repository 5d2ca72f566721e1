#include "engine/runner/outputs.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/text.h"

namespace fascicle {

std::optional<Path> first_missing(const std::vector<Path>& outputs) {
  for (const Path& output : outputs) {
    if (::access(output.c_str(), F_OK) != 0) return output;
  }
  return std::nullopt;
}

std::string stamp_outputs(const std::vector<Path>& outputs) {
  std::string facts;
  for (const Path& output : outputs) {
    struct stat status {};
    if (::stat(output.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    facts += fmt::format("{} {} {};", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }
  return digest(facts);
}

}  // namespace fascicle
