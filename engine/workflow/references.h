// Checks that every stage, axis and variable which a workflow names exists, and works out their order.
#pragma once

#include <optional>
#include <vector>

#include "engine/workflow/order.h"
#include "engine/workflow/scope.h"

namespace fascicle {

// Indices are those of the workflow's own lists.
struct References {
  std::vector<Indices> axis_context;  // the axes that each one's source mentions, directly or not
  Indices axis_order;
  std::vector<Indices> stage_axes;
  std::vector<Indices> stage_parents;
  Indices stage_order;
};

References link_references(const Workflow& workflow);

// `columns` has each axis's table columns, or nothing where they are not known yet.
// Stages that `when` drops are checked too, so that a slip does not wait for other parameters to show.
void check_variables(const Workflow& workflow, const References& references, const Scope& scope,
                     const std::vector<std::optional<Strings>>& columns);

// The variables that an axis's source mentions.
Strings source_variables(const Workflow::AxisEntry& entry);

}  // namespace fascicle
