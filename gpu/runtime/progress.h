// The progress of one phase of work, shown only on a terminal.
#pragma once

#include <chrono>
#include <cstddef>
#include <mutex>
#include <string>

#include "support/terminal.h"

namespace fascicle {

// Safe across threads. The line is erased when the phase ends.
class Progress {
 public:
  Progress(std::string phase, std::size_t total);

  void advance(std::size_t amount);

 private:
  const std::string phase_;
  const std::size_t total_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;  // guards what follows
  std::size_t done_ = 0;
  ProgressLine line_;
};

}  // namespace fascicle
