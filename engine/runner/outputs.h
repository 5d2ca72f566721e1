#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace fascicle {

std::optional<Path> first_missing(const std::vector<Path>& outputs);

// Differs once someone has replaced or edited one of the files. A folder changes for too many reasons to
// tell, so folders play no part.
std::string stamp_outputs(const std::vector<Path>& outputs);

}  // namespace fascicle
