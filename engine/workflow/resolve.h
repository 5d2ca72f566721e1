// From a workflow and its parameters to the definition of a run.
#pragma once

#include <string>
#include <vector>

#include "engine/graph/axis_values.h"
#include "engine/workflow/scope.h"

namespace fascicle {

// A value that the run cannot use: a subject that fails its check, or has nothing for another axis.
struct BadValue {
  AxisId axis;
  Positions positions;  // of the axis's context, then of the value
  std::string label;
  std::string problem;
};

struct Resolved {
  Definition definition;  // with the readings of all axes that are not late
  std::vector<BadValue> bad;
  Strings notes;  // choices that the user should see
};

// `facts` must have wf_gpus, which settles `gpus: auto`, and wf_backend, which picks among `arguments`.
Resolved resolve(const Workflow& workflow, const Variables& arguments, Scope::Facts facts,
                 const Path& folder);

// `binding` covers the axis.
BadValue bad_value(const AxisValues& values, AxisId axis, const Binding& binding, std::string problem);

// Leaves the value, and so its tasks, out of the run.
void leave_out(Definition& definition, const BadValue& value);

}  // namespace fascicle
