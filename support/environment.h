// The variables that a child process will see.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "support/files.h"

namespace fascicle {

using Variables = std::map<std::string, std::string, std::less<>>;

Variables current_environment();

// Looks a program up as a shell would, in the PATH of `environment`.
std::optional<Path> find_program(std::string_view name, const Variables& environment);
std::optional<Path> find_program(std::string_view name);

}  // namespace fascicle
