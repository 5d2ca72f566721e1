#pragma once

#include "cli/fsl_sub/options.h"
#include "engine/site/site_file.h"

namespace fascicle::fsl_sub {

// Submits or runs the call's work, and prints its id. Returns the exit status.
int submit(const Options& options, const SiteFile& file);

}  // namespace fascicle::fsl_sub
