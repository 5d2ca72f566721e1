#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace fascicle {

// A `when`: "A == B" (or !=, <, <=, >, >=), or a lone true or false. It is taken apart before variables are
// filled in, so that no value can be an operator.
bool condition_holds(std::string_view condition,
                     const std::function<std::string(std::string_view)>& value_of);

}  // namespace fascicle
