// Finds an axis's values, and the variables and names that follow from them.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/graph/definition.h"

namespace fascicle {

// One value for each of some axes. The axes ascend, and include each one's context.
struct Binding {
  std::span<const AxisId> axes;
  std::span<const std::uint32_t> positions;

  std::optional<std::uint32_t> position(AxisId axis) const;
  Positions positions_of(std::span<const AxisId> some) const;
};

// Owns a definition and indexes its readings.
class AxisValues {
 public:
  explicit AxisValues(Definition definition);

  const Definition& definition() const { return definition_; }
  Definition release() && { return std::move(definition_); }
  void add(Reading reading);

  // Null if the axis has not been read for this binding, which must cover the axis's context.
  const Reading* find(AxisId axis, const Binding& binding) const;

  // The run's own variables, and `$axis`, `$axis_name` and `$axis_<column>` for each bound axis.
  Variables variables(const Binding& binding) const;
  // As substitute() with those, but quick: it is asked for each output of each task.
  std::string fill(std::string_view text, const Binding& binding) const;
  // The value of a bound axis. Of paths, only the components in which they differ.
  std::string label(AxisId axis, const Binding& binding) const;

 private:
  struct Entry {
    std::size_t reading;
    std::size_t shared_prefix = 0;  // bytes
    std::size_t shared_suffix = 0;
  };

  std::optional<std::string> axis_variable(std::string_view name, const Binding& binding) const;
  void index(std::size_t reading);
  const Entry* find_entry(AxisId axis, const Binding& binding) const;

  Definition definition_;
  std::map<std::pair<AxisId, Positions>, Entry> entries_;
};

}  // namespace fascicle
