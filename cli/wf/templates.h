#pragma once

#include <string>

#include "support/files.h"

namespace fascicle::wf {

// The file of that name if there is one, else the bundled template.
Path find_workflow(const std::string& name);

}  // namespace fascicle::wf
