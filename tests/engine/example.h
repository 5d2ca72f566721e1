// Tests write their graphs in the workflow language.
#pragma once

#include <string>

#include "engine/workflow/resolve.h"

namespace fascicle {

inline Definition define(const std::string& workflow, const Variables& arguments = {},
                         const std::string& backend = "slurm") {
  Scope::Facts facts = {{"wf_backend", [=] { return backend; }}, {"wf_gpus", [] { return "0"; }}};
  return resolve(parse_workflow(workflow, "test.yaml"), arguments, std::move(facts), "/study").definition;
}

}  // namespace fascicle
