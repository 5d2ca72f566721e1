// The options that run nothing. Each returns the exit status.
#pragma once

#include "engine/site/site_file.h"

namespace fascicle::fsl_sub {

int has_queues(const SiteFile& file);
int has_coprocessor(const SiteFile& file, const std::string& name);
int delete_job(const SiteFile& file, const std::string& word);

}  // namespace fascicle::fsl_sub
