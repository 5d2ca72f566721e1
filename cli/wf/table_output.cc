#include "cli/wf/table_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

namespace fascicle::wf {
namespace {

std::size_t width_of(const std::string& text) {
  return std::count_if(text.begin(), text.end(), [](char c) { return (c & 0xC0) != 0x80; });  // of UTF-8
}

}  // namespace

void say(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  std::fputc('\n', stdout);
  std::fflush(stdout);
}

void print_table(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths(rows.at(0).size());
  std::vector<bool> numeric(widths.size(), true);
  for (const Strings& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], width_of(row[i]));
      if (&row != rows.data() && !row[i].empty() && !parse_integer(row[i])) numeric[i] = false;
    }
  }
  Strings lines;
  for (const Strings& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += (numeric[i] && i > 0 ? padding + row[i] : row[i] + padding) + "  ";
    }
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
  }
  say(join(lines, "\n"));
}

std::string indented(std::string_view text, std::string_view indent) {
  Strings lines;
  for (const std::string_view line : split_lines(text)) lines.push_back(fmt::format("{}{}", indent, line));
  return join(lines, "\n");
}

std::string describe(const TaskCounts& counts) {
  using enum TaskState;
  Strings parts;
  for (const TaskState state :
       {kSucceeded, kSkipped, kFailed, kBlocked, kCancelled, kRunning, kQueued, kWaiting}) {
    if (counts[state] > 0) parts.push_back(fmt::format("{} {}", counts[state], state_name(state)));
  }
  return parts.empty() ? "no tasks" : join(parts, ", ");
}

}  // namespace fascicle::wf
