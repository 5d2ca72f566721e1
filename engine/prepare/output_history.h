// What earlier runs know about the outputs that a new run finds in place.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/store/home.h"

namespace fascicle {

struct ExistingOutputs {
  // For each task that declares outputs: they are all there, and no unsuccessful attempt left them.
  std::vector<bool> complete;
  // Of those, the ones made in another way, each with the difference: "fibres was 2".
  std::map<TaskId, std::string> made_otherwise;
};

// Throws if two tasks declare the same output.
ExistingOutputs find_existing_outputs(const Graph& graph, const Home& home);

// Throws if a task of `other` that has not ended yet makes an output that `run` is going to make.
void refuse_shared_outputs(const Run& run, const Run& other);

}  // namespace fascicle
