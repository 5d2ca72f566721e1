#pragma once

#include "cli/fsl_sub/options.h"

namespace fascicle::fsl_sub {

std::span<const Option> known_options();
std::string usage();

}  // namespace fascicle::fsl_sub
