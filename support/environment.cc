#include "support/environment.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/host.h"
#include "support/text.h"

namespace fascicle {
namespace {

constexpr const char* kDefaultPath = "/usr/local/bin:/usr/bin:/bin";

bool is_executable(const Path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && ::access(path.c_str(), X_OK) == 0;
}

std::optional<Path> search(std::string_view name, std::string_view folders) {
  if (name.find('/') != std::string_view::npos) {
    return is_executable(name) ? std::optional<Path>(name) : std::nullopt;
  }
  for (const std::string_view folder : split(folders, ':')) {
    Path candidate = Path(folder.empty() ? "." : folder) / name;
    if (is_executable(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace

Variables current_environment() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::optional<Path> find_program(std::string_view name, const Variables& environment) {
  const auto path = environment.find("PATH");
  return search(name, path == environment.end() ? kDefaultPath : path->second.c_str());
}

std::optional<Path> find_program(std::string_view name) {
  return search(name, environment_value("PATH").value_or(kDefaultPath));
}

}  // namespace fascicle
