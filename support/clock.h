#pragma once

#include <string>

namespace fascicle {

using Time = double;  // seconds since 1970

Time wall_time();

// In the local time zone, by strftime's rules.
std::string format_time(Time time, const char* format = "%Y-%m-%d %H:%M:%S");

void sleep_for(double seconds);

}  // namespace fascicle
