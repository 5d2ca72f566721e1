// Gets an axis's values from its source.
#pragma once

#include "engine/graph/axis_values.h"

namespace fascicle {

// For an axis without a context. `variables` are those that the source may mention; relative paths start at
// `folder`. Throws if there are no values, or if one comes twice.
Reading read_axis(const Axis& axis, const Variables& variables, const Path& folder);

// The same for an axis of a run. `binding` covers the axis's context.
// `passed_over`, if given, gets the paths that matched a glob but lack what they must contain.
Reading read_axis(const AxisValues& values, AxisId axis, const Binding& binding,
                  Strings* passed_over = nullptr);

}  // namespace fascicle
