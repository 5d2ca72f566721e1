// Amounts of memory and time, as people type and read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fascicle {

using Bytes = std::int64_t;
using Seconds = std::int64_t;

inline constexpr Bytes kKibibyte = 1024;
inline constexpr Bytes kMebibyte = 1024 * kKibibyte;
inline constexpr Bytes kGibibyte = 1024 * kMebibyte;

// "500M", "1.5G", "2 GB", "4GiB": powers of 1024, as schedulers count. A bare number is an error.
Bytes parse_memory(std::string_view text);
// "90s", "10m", "1h30m", "2 days", "1:30:00", "2-00:00:00". A bare number is an error.
Seconds parse_duration(std::string_view text);

// "512M", "1.5G".
std::string format_memory(Bytes bytes);
// The two largest units: "45s", "1h30m", "2d4h".
std::string format_duration(Seconds seconds);

}  // namespace fascicle
