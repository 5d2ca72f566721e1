#include "gpu/runtime/progress.h"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "support/units.h"

namespace fascicle {

Progress::Progress(std::string phase, std::size_t total) : phase_(std::move(phase)), total_(total) {}

void Progress::advance(std::size_t amount) {
  const std::lock_guard lock(mutex_);
  done_ += amount;
  if (done_ == 0 || !line_.due()) return;
  const double fraction = static_cast<double>(done_) / static_cast<double>(total_);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const Seconds left = std::lround(elapsed.count() * (1 - fraction) / fraction);
  line_.show(fmt::format("{} {} {:3.0f}%, {} left", phase_, progress_bar(fraction, 30), 100 * fraction,
                         format_duration(left)));
}

}  // namespace fascicle
