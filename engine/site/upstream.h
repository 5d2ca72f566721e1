// The settings that upstream's fsl_sub defines in the site file, under upstream's names. Keys that we do not
// know are passed over: real files have many, and some misspelt.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/document.h"
#include "support/units.h"

namespace fascicle {

// queues.<name>. A time or size of zero is no limit.
struct ConfiguredQueue {
  struct Devices {
    int max_quantity = 1;
    Strings classes;
    bool exclusive = true;
  };

  Strings names;  // from "a,b"
  Seconds time = 0;
  Bytes max_size = 0;
  Bytes slot_size = 0;
  int max_slots = 100000;  // zero: only by name
  Strings parallel_envs;
  int priority = 0;
  int group = 0;
  bool is_default = false;
  bool smt = false;
  std::map<std::string, Devices, std::less<>> copros;
};

// coproc_opts.<name>
struct Coprocessor {
  struct Class {
    std::string key;
    std::string resource;
    int capability = 0;
  };

  std::string presence_test;
  std::string resource;
  std::vector<Class> class_types;  // least capable first; empty unless `classes` is on
  std::string default_class;
  bool include_more_capable = true;
  bool class_constraint = false;
  std::string class_resource;
  std::string uses_pe;
  std::string module_parent;  // empty unless `uses_modules` is on
  std::string account;
  std::string account_auto_pattern;
};

// method_opts.<method>
struct MethodOptions {
  bool run_parallel = true;
  Strings parallel_disable_matches = {"*_gpu"};
  bool log_to_file = true;

  bool copy_environment = true;
  Strings export_vars;
  bool preserve_modules = false;
  Strings add_module_paths;
  bool mail_support = false;
  std::string mail_mode = "n";
  bool notify_ram_usage = true;
  bool set_time_limit = false;
  bool set_hard_time = false;
  bool array_holds = true;
  bool keep_jobscript = false;
  bool allow_nested_queuing = false;
  bool strict_dependencies = false;
  Strings extra_args;
  std::string large_job_split_pe;
  Strings ram_resources;
  bool thread_ram_divide = true;
  int min_priority = -1023;
  int max_priority = 0;
};

struct UpstreamSettings {
  Strings export_vars;
  Strings thread_control = {"OMP_NUM_THREADS", "MKL_NUM_THREADS", "MKL_DOMAIN_NUM_THREADS",
                            "OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS"};
  std::vector<ConfiguredQueue> queues;
  std::map<std::string, Coprocessor, std::less<>> coprocessors = {{"cuda", {.presence_test = "nvidia-smi"}}};
  // By our names for the back ends.
  std::map<std::string, MethodOptions, std::less<>> methods;

  const MethodOptions& options(std::string_view backend) const;
};

UpstreamSettings read_upstream_settings(const Node& document);

// Upstream calls the local back end "shell".
std::string method_name(const std::string& backend);

}  // namespace fascicle
