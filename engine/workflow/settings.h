// The keys of a stage that say how its tasks run: resources, placement, packing and retries.
#pragma once

#include <string>
#include <string_view>

#include "engine/graph/definition.h"

namespace fascicle {

// Whether the setting may differ from task to task.
bool may_use_axes(std::string_view key);

// Notes the "auto" of a memory or time in the stage, and returns the starting value. Other text is unchanged.
std::string take_auto(Stage& stage, std::string_view key, std::string_view text);

// `key` is as in Workflow::Setting. One that takes a list comes once for each item. Empty text asks for
// nothing, so that a parameter can stand for an optional setting. Throws if the text does not suit the key.
void apply_setting(Stage& stage, std::string_view key, std::string_view text);

}  // namespace fascicle
