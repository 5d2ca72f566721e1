// Reads the "name value" listings of qconf and qacct.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backends/batch/words.h"

namespace fascicle::sge {

// Each object begins where the name `first` appears.
std::vector<batch::Fields> read_objects(std::string_view text, std::string_view first = {});

// A resource, as qconf -sc defines it.
struct Complex {
  std::string name;
  std::string shortcut;
  bool is_number = false;
  bool requestable = false;
  bool forced = false;
  bool consumable = false;
  bool per_slot = false;  // a job takes its request once for each slot
  std::string default_request;
};

class Complexes {
 public:
  explicit Complexes(std::string_view listing);

  const Complex* find(std::string_view name) const;
  // Empty if the site counts no GPUs.
  std::string gpu() const;
  // Those by which jobs should ask for memory.
  Strings memory() const;

 private:
  std::vector<Complex> all_;
};

bool is_job_memory(std::string_view resource);
bool is_gpu_count(std::string_view resource);

}  // namespace fascicle::sge
