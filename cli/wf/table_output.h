// Text for people.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/state/task_state.h"
#include "support/text.h"

namespace fascicle::wf {

// Writes to standard output. A reader that has gone away is no error here: a run must outlive `| head`.
void say(std::string_view line);

// The first row is the heading. Columns of numbers are aligned to the right.
void print_table(const std::vector<Strings>& rows);

std::string indented(std::string_view text, std::string_view indent);

// "3 succeeded, 1 failed, 2 blocked".
std::string describe(const TaskCounts& counts);

}  // namespace fascicle::wf
