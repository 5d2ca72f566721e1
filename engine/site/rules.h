// What to ask for on behalf of an fsl_sub call that does not say, chosen by its job name or program.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/document.h"
#include "support/units.h"

namespace fascicle {

// Zero or empty supplies nothing.
struct Supply {
  Seconds time = 0;
  Bytes memory = 0;
  int cpus = 0;
  std::optional<int> gpus;
  std::string queue;
};

struct Rule {
  // Shell patterns. A job must match one of each list that is not empty.
  Strings names;
  Strings programs;
  Supply supply;
};

std::vector<Rule> read_rules(const Node& list);

// Ours, for FSL's own jobs.
std::vector<Rule> shipped_rules();

// Each field comes from the first matching rule that has it.
Supply apply_rules(const std::vector<Rule>& rules, const std::string& name, const Strings& programs);

// Whether a pattern matches one of the programs as written, or its last component.
bool matches_program(const Strings& patterns, const Strings& programs);

}  // namespace fascicle
