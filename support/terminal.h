// Progress for people who watch, and silence for logs.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace fascicle {

// "[#####-----]" with `width` cells.
std::string progress_bar(double fraction, int width);

// One line on stderr that is redrawn in place. It writes nothing unless stderr is a terminal.
// Not safe across threads.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // Whether show() would draw now; it does at most ten times a second.
  bool due() const;
  void show(std::string_view text);
  // Call before printing anything else.
  void clear();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace fascicle
