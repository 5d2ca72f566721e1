#include "support/clock.h"

#include <array>
#include <chrono>
#include <ctime>
#include <thread>

namespace fascicle {

Time wall_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::string format_time(Time time, const char* format) {
  const auto seconds = static_cast<std::time_t>(time);
  std::tm fields{};
  ::localtime_r(&seconds, &fields);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &fields)};
}

void sleep_for(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

}  // namespace fascicle
