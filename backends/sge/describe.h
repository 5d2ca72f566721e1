// Learns a Grid Engine site from its programs.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "backends/batch/client.h"
#include "backends/sge/objects.h"
#include "engine/site/site.h"

namespace fascicle::sge {

// All but its name.
Site describe_site(const batch::Client& client, const Complexes& complexes, std::string_view default_options);

// From qconf -srqs. `is_me` takes an entry of a rule's list of users: a name, a pattern or an "@list".
std::vector<Limit> quota_limits(std::string_view rule_sets, const Site& site,
                                const std::function<bool(const std::string&)>& is_me);

// As in a shell.
bool matches(const std::string& pattern, const std::string& name);

}  // namespace fascicle::sge
