#include "engine/graph/axis_values.h"

#include <algorithm>

#include "engine/substitute.h"

namespace fascicle {
namespace {

std::string last_name(const std::string& path) {
  const auto components = split_words(path, "/");
  return components.empty() ? path : std::string(components.back());
}

}  // namespace

std::optional<std::uint32_t> Binding::position(AxisId axis) const {
  const auto found = std::find(axes.begin(), axes.end(), axis);
  if (found == axes.end()) return std::nullopt;
  return positions[found - axes.begin()];
}

Positions Binding::positions_of(std::span<const AxisId> some) const {
  Positions chosen;
  chosen.reserve(some.size());
  for (const AxisId axis : some) chosen.push_back(position(axis).value());
  return chosen;
}

AxisValues::AxisValues(Definition definition) : definition_(std::move(definition)) {
  for (std::size_t i = 0; i < definition_.readings.size(); ++i) index(i);
}

void AxisValues::add(Reading reading) {
  definition_.readings.push_back(std::move(reading));
  index(definition_.readings.size() - 1);
}

void AxisValues::index(std::size_t reading) {
  const Reading& added = definition_.readings[reading];
  Entry entry{reading};
  if (!added.values.empty()) {
    const std::string_view first = added.values.front();
    std::string_view prefix = first, suffix = added.values.size() > 1 ? first : "";
    for (const std::string_view value : added.values) {
      prefix = {prefix.begin(),
                std::mismatch(prefix.begin(), prefix.end(), value.begin(), value.end()).first};
    }
    entry.shared_prefix = prefix.rfind('/') + 1;  // npos + 1 is 0
    for (const std::string_view whole : added.values) {
      const std::string_view value = whole.substr(entry.shared_prefix);
      suffix = {std::mismatch(suffix.rbegin(), suffix.rend(), value.rbegin(), value.rend()).first.base(),
                suffix.end()};
    }
    entry.shared_suffix = suffix.size() - std::min(suffix.find('/'), suffix.size());
  }
  entries_.emplace(std::pair(added.axis, added.context), entry);
}

const AxisValues::Entry* AxisValues::find_entry(AxisId axis, const Binding& binding) const {
  const auto found = entries_.find({axis, binding.positions_of(definition_.axes[axis].context)});
  return found == entries_.end() ? nullptr : &found->second;
}

const Reading* AxisValues::find(AxisId axis, const Binding& binding) const {
  const Entry* entry = find_entry(axis, binding);
  return entry == nullptr ? nullptr : &definition_.readings[entry->reading];
}

Variables AxisValues::variables(const Binding& binding) const {
  Variables variables = definition_.variables;
  for (std::size_t i = 0; i < binding.axes.size(); ++i) {
    const Axis& axis = definition_.axes[binding.axes[i]];
    const Reading& reading = *find(binding.axes[i], binding);
    const std::uint32_t position = binding.positions[i];
    const std::string& value = variables[axis.name] = reading.value(position);
    if (axis.gives_name()) variables[axis.name + "_name"] = last_name(value);
    for (std::size_t column = 0; column < reading.columns.size(); ++column) {
      variables[axis.name + "_" + reading.columns[column]] =
          reading.cells[position * reading.columns.size() + column];
    }
  }
  return variables;
}

std::optional<std::string> AxisValues::axis_variable(std::string_view name, const Binding& binding) const {
  for (std::size_t i = 0; i < binding.axes.size(); ++i) {
    const Axis& axis = definition_.axes[binding.axes[i]];
    if (!name.starts_with(axis.name)) continue;
    const Reading& reading = *find(binding.axes[i], binding);
    const std::uint32_t position = binding.positions[i];
    const std::string_view rest = name.substr(axis.name.size());
    if (rest.empty()) return reading.value(position);
    if (rest == "_name" && axis.gives_name()) return last_name(reading.value(position));
    const auto column = std::find(reading.columns.begin(), reading.columns.end(), rest.substr(1));
    if (rest[0] == '_' && column != reading.columns.end())
      return reading.cells[position * reading.columns.size() + (column - reading.columns.begin())];
  }
  return std::nullopt;
}

std::string AxisValues::fill(std::string_view text, const Binding& binding) const {
  return substitute(text, [&](std::string_view name) {
    if (std::optional<std::string> value = axis_variable(name, binding)) return std::move(*value);
    const auto found = definition_.variables.find(name);
    return found != definition_.variables.end() ? found->second : value_in(variables(binding), name);
  });
}

std::string AxisValues::label(AxisId axis, const Binding& binding) const {
  const Entry& entry = *find_entry(axis, binding);
  const std::string value = definition_.readings[entry.reading].value(binding.position(axis).value());
  const std::string label =
      value.substr(entry.shared_prefix, value.size() - entry.shared_prefix - entry.shared_suffix);
  return printable(label.empty() ? value : label);
}

}  // namespace fascicle
