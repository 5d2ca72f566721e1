#include "support/error.h"

#include <cstdio>
#include <new>
#include <system_error>

#include "support/text.h"

namespace fascicle {

void fail_system(std::string_view action, std::string_view object, int code) {
  fail("cannot {} {}: {}", action, object, std::generic_category().message(code));
}

int report_errors(std::string_view program, const std::function<int()>& body) {
  const auto report = [&](std::string_view message, int status) {
    std::fflush(stdout);
    Strings lines;  // a message may quote a file's name or contents
    for (const std::string_view line : split(message, '\n')) lines.push_back(printable(line));
    std::fputs(fmt::format("{}: {}\n", program, join(lines, "\n")).c_str(), stderr);
    return status;
  };
  try {
    const int status = body();
    if (std::fflush(stdout) != 0) fail_system("write", "standard output");
    return status;
  } catch (const Error& error) {
    return report(error.what(), error.exit_status());
  } catch (const std::bad_alloc&) {
    return report("out of memory", kExitFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kExitFailure);
  }
}

}  // namespace fascicle
