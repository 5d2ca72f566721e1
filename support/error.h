// Errors that a user can act on. A message says what failed, where, and what to try.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace fascicle {

inline constexpr int kExitFailure = 1;  // bad input, or work that failed
inline constexpr int kExitUsage = 2;    // a command line that makes no sense

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, int exit_status = kExitFailure)
      : std::runtime_error(message), exit_status_(exit_status) {}
  int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail_usage(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...), kExitUsage);
}

// Throws "cannot <action> <object>: <the system's words for code>".
[[noreturn]] void fail_system(std::string_view action, std::string_view object, int code = errno);

// Runs a program's body. An exception becomes "<program>: <message>" on stderr and an exit status.
int report_errors(std::string_view program, const std::function<int()>& body);

}  // namespace fascicle
