// The commands of wf-xfibres. Each takes the words after its name, and throws if it fails.
#pragma once

#include "support/text.h"

namespace fascicle::xfibres {

void run_command(const Strings& words);
void check_command(const Strings& words);
void split_command(const Strings& words);
void fit_command(const Strings& words);
void merge_command(const Strings& words);
void simulate_command(const Strings& words);
void score_command(const Strings& words);

}  // namespace fascicle::xfibres
