#pragma once

#include <memory>
#include <string>

#include "engine/backend.h"

namespace fascicle {

// `name` is from --backend. If it is empty, WF_BACKEND decides.
std::unique_ptr<Backend> choose_backend(const std::string& name);

// The back end that owns a store; null if that is another host's or cluster's, whose work we cannot judge.
std::unique_ptr<Backend> backend_of(const Store& store);

}  // namespace fascicle
