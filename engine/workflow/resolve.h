// From a workflow and its parameters to the definition of a run.
#pragma once

#include <string>
#include <vector>

#include "engine/graph/bad_values.h"
#include "engine/workflow/scope.h"

namespace fascicle {

struct Resolved {
  Definition definition;  // with the readings of all axes that are not late
  std::vector<BadValue> bad;
  Strings notes;  // choices that the user should see
};

// `facts` must have wf_gpus, which settles `gpus: auto`, and wf_backend, which picks among `arguments`.
Resolved resolve(const Workflow& workflow, const Variables& arguments, Scope::Facts facts,
                 const Path& folder);

}  // namespace fascicle
