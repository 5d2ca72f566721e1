#include "engine/workflow/scope.h"

#include <algorithm>

#include "engine/substitute.h"
#include "engine/workflow/condition.h"

namespace fascicle {

Scope::Scope(const Workflow& workflow, const Variables& arguments, Facts facts)
    : workflow_(workflow), facts_(std::move(facts)) {
  Strings params, missing;
  for (const Workflow::Param& param : workflow.params) params.push_back(param.name.text);
  for (const auto& [name, text] : arguments) {
    if (std::find(params.begin(), params.end(), name) == params.end()) {
      fail_usage("{} has no parameter '{}'; {}", workflow.name, name, suggest(name, params));
    }
  }
  for (const Workflow::Param& param : workflow.params) {
    const std::string& name = param.name.text;
    const auto given = arguments.find(name);
    if (given == arguments.end() && !param.default_value) {
      missing.push_back(fmt::format("\n  {}=...  {}", name, param.help));
      continue;
    }
    const std::string& text = settled_[name] =
        given == arguments.end() ? *param.default_value : given->second;
    if (!param.choices.empty() &&
        std::find(param.choices.begin(), param.choices.end(), text) == param.choices.end()) {
      fail_usage("{} cannot be '{}'; choose from {}", name, text, join(param.choices, ", "));
    }
    // An unset shell variable would otherwise turn "$data/*" into "/*".
    if (text.empty() && !param.default_value) fail_usage("{}= has no value after it", name);
  }
  if (!missing.empty()) fail_usage("{} needs:{}", workflow.name, join(missing, ""));
}

const Workflow::Let* Scope::find_let(std::string_view name) const {
  const auto& lets = workflow_.lets;
  const auto found = std::find_if(lets.begin(), lets.end(), [&](auto& let) { return let.name.text == name; });
  return found == lets.end() ? nullptr : &*found;
}

bool Scope::defines(std::string_view name) const {
  return settled_.contains(name) || facts_.contains(name) || find_let(name) != nullptr;
}

Strings Scope::names() const {
  Strings all;
  for (const Workflow::Param& param : workflow_.params) all.push_back(param.name.text);
  for (const Workflow::Let& let : workflow_.lets) all.push_back(let.name.text);
  for (const auto& [name, fact] : facts_) all.push_back(name);
  return all;
}

std::string Scope::value(std::string_view name) {
  if (const auto found = settled_.find(name); found != settled_.end()) return found->second;
  const Workflow::Let* let = find_let(name);
  const auto cycle = std::find(in_progress_.begin(), in_progress_.end(), name);
  if (cycle != in_progress_.end()) {
    fail("'{}' depends on itself: {} -> {}", name, join({cycle, in_progress_.end()}, " -> "), name);
  }
  in_progress_.emplace_back(name);
  const std::string text = let != nullptr ? evaluate(*let) : facts_.at(std::string(name))();
  in_progress_.pop_back();
  return settled_[std::string(name)] = text;
}

std::string Scope::evaluate(const Workflow::Let& let) {
  for (const Workflow::Let::Case& option : let.cases) {
    if (all_hold(option.when)) return fill(option.value);
  }
  let.name.place.fail("no case of '{}' holds; end its list with a plain value", let.name.text);
}

std::string Scope::fill(const Field& field) {
  // Values first, so that an error in a `let` entry names only its own line.
  for (const std::string& name : variables_in(field.text)) value(name);
  return field.place.blame([&] { return substitute(field.text, settled_); });
}

bool Scope::all_hold(const Fields& conditions) {
  return std::all_of(conditions.begin(), conditions.end(), [&](const Field& condition) {
    fill(condition);
    return condition.place.blame(
        [&] { return condition_holds(condition.text, [&](std::string_view name) { return value(name); }); });
  });
}

}  // namespace fascicle
