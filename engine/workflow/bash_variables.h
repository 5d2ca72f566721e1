// A cautious look at which variables a bash command uses, to catch a typing slip before 727 tasks do.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fascicle {

struct BashVariables {
  // Every name after a $, in any kind of quotes.
  std::set<std::string> mentioned;
  // Lower-case names that bash will surely expand, that have no default, and that the command does not set.
  std::set<std::string> required;
  // Whether the command runs `source`, `eval` or the like, which may set anything.
  bool sets_unseen = false;
};

BashVariables scan_bash(std::string_view command);

}  // namespace fascicle
