// Patterns of paths, as in a shell: *, ?, [abc] and {a,b}.
#pragma once

#include "support/files.h"
#include "support/text.h"

namespace fascicle {

// The normal forms of the paths that match an absolute pattern. One that ends in "/" matches folders only.
// Where it starts with one of `known_paths`, that part is no pattern. Nor are brackets and braces in a start
// that exists as written, so "/data/study [2024]/*" works.
Strings matching_paths(const std::string& pattern, const Strings& known_paths);

}  // namespace fascicle
