#include "backends/sge/objects.h"

namespace fascicle::sge {

std::vector<batch::Fields> read_objects(std::string_view text, std::string_view first) {
  std::vector<batch::Fields> objects(first.empty() ? 1 : 0);
  for (const std::string_view line : split_lines(text)) {
    const std::string_view name = line.substr(0, line.find_first_of(" \t"));
    if (!first.empty() && name == first) objects.emplace_back();
    if (!objects.empty()) objects.back().add(name, trim(line.substr(name.size())));
  }
  return objects;
}

Complexes::Complexes(std::string_view listing) {
  enum Column { kName, kShortcut, kType, kRelation, kRequestable, kConsumable, kDefault, kColumns };
  for (const std::string_view line : split_lines(listing)) {
    const auto words = split_words(line);
    if (line.starts_with('#') || words.size() < kColumns) continue;
    all_.push_back({.name = std::string(words[kName]),
                    .shortcut = std::string(words[kShortcut]),
                    .is_number = batch::has({"INT", "DOUBLE", "RSMAP"}, words[kType]),
                    .requestable = words[kRequestable] != "NO",
                    .forced = words[kRequestable] == "FORCED",
                    .consumable = words[kConsumable] != "NO",
                    .per_slot = words[kConsumable] == "YES",
                    .default_request = std::string(words[kDefault])});
  }
}

const Complex* Complexes::find(std::string_view name) const {
  for (const Complex& complex : all_) {
    if (complex.name == name || complex.shortcut == name) return &complex;
  }
  return nullptr;
}

std::string Complexes::gpu() const {
  for (const Complex& complex : all_) {
    if (complex.consumable && complex.requestable && complex.is_number && is_gpu_count(complex.name))
      return complex.name;
  }
  return {};
}

Strings Complexes::memory() const {
  Strings names;
  for (const Complex& complex : all_) {
    if ((complex.consumable || complex.forced) && complex.requestable && is_job_memory(complex.name))
      names.push_back(complex.name);
  }
  // Where nothing is set aside for jobs, this at least finds a machine with room.
  const Complex* free = find("mem_free");
  if (names.empty() && free != nullptr && free->requestable) names.push_back(free->name);
  return names;
}

bool is_job_memory(std::string_view resource) {
  static const Strings kNames = {"h_vmem",   "h_rss",        "h_data", "mem_free", "m_mem_free",
                                 "ram_free", "virtual_free", "mem",    "memory",   "tmem",
                                 "rmem",     "mem_req",      "mfree"};
  return batch::has(kNames, resource);
}

bool is_gpu_count(std::string_view resource) {
  static const Strings kNames = {"gpu",      "gpus",     "ngpu",  "ngpus", "num_gpu",
                                 "num_gpus", "gpu_card", "h_gpu", "cuda",  "nvidia_gpu"};
  return batch::has(kNames, lower_case(resource));
}

}  // namespace fascicle::sge
