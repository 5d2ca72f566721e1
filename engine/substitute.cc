#include "engine/substitute.h"

#include "support/error.h"

namespace fascicle {

std::string_view leading_name(std::string_view text) {
  if (!text.empty() && text[0] >= '0' && text[0] <= '9') return {};
  return text.substr(
      0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"));
}

std::string substitute(std::string_view text, const std::function<std::string(std::string_view)>& value_of) {
  constexpr std::size_t kMaxBytes = 100000;  // Linux passes no longer variable to a program
  const std::string_view whole = text;
  std::string result;
  for (std::size_t dollar = 0; (dollar = text.find('$')) != std::string_view::npos;) {
    result += text.substr(0, dollar);
    text.remove_prefix(dollar + 1);
    if (text.starts_with('$')) {
      result += '$';
      text.remove_prefix(1);
      continue;
    }
    const bool braced = text.starts_with('{');
    const std::string_view name = leading_name(text.substr(braced ? 1 : 0));
    if (name.empty() || (braced && !text.substr(name.size() + 1).starts_with('}'))) {
      fail("in '{}', a $ must start $name or ${{name}}; only 'run' is bash, and $$ gives a dollar sign",
           whole);
    }
    result += value_of(name);
    if (result.size() > kMaxBytes) fail("'{}' expands to more than {} bytes", whole.substr(0, 80), kMaxBytes);
    text.remove_prefix(name.size() + (braced ? 2 : 0));
  }
  return result += text;
}

std::string value_in(const Variables& variables, std::string_view name) {
  if (const auto found = variables.find(name); found != variables.end()) return found->second;
  Strings names;
  for (const auto& [known, value] : variables) names.push_back(known);
  fail("unknown variable '{}'; {}", name, suggest(name, names));
}

std::string substitute(std::string_view text, const Variables& variables) {
  return substitute(text, [&](std::string_view name) { return value_in(variables, name); });
}

std::string as_literal(std::string_view text) {
  std::string literal;
  for (const char c : text) literal.append(c == '$' ? 2 : 1, c);
  return literal;
}

Strings variables_in(std::string_view text) {
  Strings names;
  substitute(text, [&](std::string_view name) {
    names.emplace_back(name);
    return std::string();
  });
  return names;
}

}  // namespace fascicle
