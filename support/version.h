#pragma once

#include <string_view>

namespace fascicle {

std::string_view version();
bool built_with_cuda();

}  // namespace fascicle
