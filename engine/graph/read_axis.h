// Gets an axis's values from its source.
#pragma once

#include "engine/graph/axis_values.h"

namespace fascicle {

// `variables` are those that the source may mention; relative paths start at `folder`. The caller sets the
// reading's axis and context. Throws if there are no values, or if one comes twice.
// `passed_over`, if given, gets the paths that matched a glob but lack what they must contain.
Reading read_axis(const Axis& axis, const Variables& variables, const Path& folder,
                  Strings* passed_over = nullptr);

// The same for an axis of a run. `binding` covers the axis's context.
Reading read_axis(const AxisValues& values, AxisId axis, const Binding& binding,
                  Strings* passed_over = nullptr);

}  // namespace fascicle
