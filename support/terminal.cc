#include "support/terminal.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "support/host.h"

namespace fascicle {

std::string progress_bar(double fraction, int width) {
  const int full = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * width);
  return "[" + std::string(full, '#') + std::string(width - full, '-') + "]";
}

ProgressLine::ProgressLine()
    : on_terminal_(::isatty(STDERR_FILENO) != 0 && environment_value("TERM") != "dumb") {}

bool ProgressLine::due() const { return on_terminal_ && std::chrono::steady_clock::now() >= next_draw_; }

void ProgressLine::show(std::string_view text) {
  if (!due()) return;
  next_draw_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  // A line that wraps cannot be redrawn.
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    text = text.substr(0, size.ws_col - 1);
  std::fflush(stdout);
  std::fputs(fmt::format("\r{}\033[K", text).c_str(), stderr);
  drawn_ = true;
}

void ProgressLine::clear() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

}  // namespace fascicle
