#include "gpu/xfibres/flags.h"

#include <algorithm>
#include <cmath>

#include "support/error.h"

namespace fascicle::xfibres {
namespace {

const Flag& find_flag(std::string_view name, const std::vector<Flag>& flags) {
  Strings known;
  for (const Flag& flag : flags) {
    if (std::ranges::count(flag.names, name) > 0) return flag;
    known.insert(known.end(), flag.names.begin(), flag.names.end());
  }
  fail_usage("unknown flag '{}'; {}", name, suggest(name, known));
}

}  // namespace

Strings apply_flags(const Strings& words, const std::vector<Flag>& flags) {
  Strings others;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (!word.starts_with('-')) {
      others.emplace_back(word);
      continue;
    }
    const std::string_view name = word.substr(0, word.find('='));
    const bool joined = name.size() < word.size();
    const Flag& flag = find_flag(name, flags);
    std::string_view value;
    if (flag.form == Flag::kSwitch) {
      if (joined) fail_usage("{} takes no value", name);
    } else {
      if (joined) {
        value = word.substr(name.size() + 1);
      } else if (i + 1 < words.size()) {
        value = words[++i];
      }
      if (value.empty()) fail_usage("{} needs a value", name);
      if (!joined && flag.form == Flag::kJoinedValue && name.starts_with("--")) {
        fail_usage("{0} takes its value after '=', as in {0}={1}", name, value);
      }
    }
    flag.set(name, value);
  }
  return others;
}

Path parse_flags(const Strings& words, const std::vector<Flag>& flags) {
  const Strings folders = apply_flags(words, flags);
  if (folders.size() > 1) fail_usage("expected one folder, but got '{}'", join(folders, "' and '"));
  if (folders.empty() || folders.front().empty()) fail_usage("no folder is named; see wf-xfibres --help");
  return folders.front();
}

std::int64_t integer_between(std::string_view flag, std::string_view value, std::int64_t low,
                             std::int64_t high) {
  const std::optional<std::int64_t> number = parse_integer(value);
  if (!number || *number < low || *number > high) {
    fail_usage("{} must be a whole number from {} to {}, not '{}'", flag, low, high, value);
  }
  return *number;
}

Flag::Setter set_real(float& target, double low, double high) {
  return [&target, low, high](std::string_view flag, std::string_view value) {
    const std::optional<double> number = parse_real(value);
    if (!number || std::isnan(*number) || *number < low || *number > high) {
      fail_usage("{} must be a number from {:g} to {:g}, not '{}'", flag, low, high, value);
    }
    target = static_cast<float>(*number);
  };
}

Flag::Setter set_path(Path& target) {
  return [&target](std::string_view, std::string_view value) { target = value; };
}

Flag::Setter set_true(bool& target) {
  return [&target](std::string_view, std::string_view) { target = true; };
}

}  // namespace fascicle::xfibres
