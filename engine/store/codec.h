// The JSON in records and snapshots. docs/state.md describes the format.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/state/state.h"

namespace fascicle {

// Of records and databases alike. Raise it for any change that an older release would misread.
inline constexpr int kFormatVersion = 1;

void refuse_newer_format(std::int64_t version, std::string_view file);

// One line of ASCII, without a newline.
template <typename Value>
std::string encode(const Value& value);
template <typename Value>
Value decode(std::string_view text, std::string_view file);

// A file of records has one on each line. A last line without its newline is still being written.
std::string encode_record(const Record& record);
std::vector<Record> decode_records(std::string_view bytes, std::string_view file);

std::string encode_states(const std::vector<TaskState>& states);
std::vector<TaskState> decode_states(std::string_view digits);

}  // namespace fascicle
