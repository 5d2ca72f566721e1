// `$name` and `${name}` in the fields of a workflow that are not commands. `$$` is a dollar sign.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/environment.h"
#include "support/text.h"

namespace fascicle {

// Values go in as they are, and are not scanned again.
std::string substitute(std::string_view text, const std::function<std::string(std::string_view)>& value_of);
// These throw for a name that is not among the variables.
std::string value_in(const Variables& variables, std::string_view name);
std::string substitute(std::string_view text, const Variables& variables);

// What substitute() turns back into the text.
std::string as_literal(std::string_view text);

Strings variables_in(std::string_view text);

// The longest start of the text that could be a variable's name.
std::string_view leading_name(std::string_view text);

}  // namespace fascicle
