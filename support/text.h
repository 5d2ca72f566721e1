// Small text helpers. None depends on the locale.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace fascicle {

using Strings = std::vector<std::string>;

inline constexpr std::string_view kNoBreakSpace = "\u00a0";

// Removes blanks, line ends and no-break spaces from both ends.
std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Keeps empty fields.
std::vector<std::string_view> split(std::string_view text, char separator);
// Splits at runs of any of `separators`, so that no word is empty.
std::vector<std::string_view> split_words(std::string_view text, std::string_view separators = " \t\n");
// A final newline opens no further line.
std::vector<std::string_view> split_lines(std::string_view text);
std::string join(const Strings& words, std::string_view separator);

// The whole text must be the number.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_real(std::string_view text);

// "1 task", "2 tasks".
std::string counted(std::int64_t count, std::string_view noun);

// The text as one word for a POSIX shell.
std::string shell_quote(std::string_view text);

// The text on one line that cannot steer a terminal: control characters, and bytes that are not UTF-8, become
// escapes.
std::string printable(std::string_view text);

// The last lines that are not empty, each printable.
std::string last_lines(std::string_view text, std::size_t count);

// Sixteen hexadecimal digits that are the same in every release (FNV-1a). Not for security.
std::string digest(std::string_view bytes);

// The end of a message about an unknown word: "did you mean 'x'?", or else a list of the valid ones.
std::string suggest(std::string_view word, const Strings& valid);

}  // namespace fascicle
