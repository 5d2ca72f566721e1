// The settings as text, in the site file's own form.
#pragma once

#include "engine/backend.h"
#include "engine/site/site_file.h"

namespace fascicle::fsl_sub {

// All that is in force: the defaults, the files, and the scheduler's queues if the files have none.
std::string describe_configuration(Backend& backend, const SiteFile& file);

// A site file to start from.
std::string starter_configuration(Backend& backend);

}  // namespace fascicle::fsl_sub
