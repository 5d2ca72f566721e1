// Command lines in FSL's manner, which the usual parsers lack: `-model 2`, long flags that need `=`, and
// the last repeat wins.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "support/files.h"
#include "support/text.h"

namespace fascicle::xfibres {

struct Flag {
  enum Form {
    kSwitch,
    kValue,        // `--name value` or `--name=value`
    kJoinedValue,  // a long name needs `=`, as in xfibres; a short one takes the next word
  };
  using Setter = std::function<void(std::string_view flag, std::string_view value)>;

  Strings names;
  Form form;
  Setter set;
};

// Applies the flags in the order given, and returns the words that are no flags.
Strings apply_flags(const Strings& words, const std::vector<Flag>& flags);
// The same where one such word, a folder, is needed.
Path parse_flags(const Strings& words, const std::vector<Flag>& flags);

std::int64_t integer_between(std::string_view flag, std::string_view value, std::int64_t low,
                             std::int64_t high);

template <typename Integer>
Flag::Setter set_integer(Integer& target, std::int64_t low, std::int64_t high) {
  return [&target, low, high](std::string_view flag, std::string_view value) {
    target = static_cast<Integer>(integer_between(flag, value, low, high));
  };
}
Flag::Setter set_real(float& target, double low, double high);
Flag::Setter set_path(Path& target);
Flag::Setter set_true(bool& target);

}  // namespace fascicle::xfibres
