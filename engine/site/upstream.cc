#include "engine/site/upstream.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/site/settings.h"

namespace fascicle {
namespace {

std::int64_t read_amount(const Node& map, std::string_view key, std::int64_t unit) {
  double amount = 0;
  read_setting(map, key, amount);
  if (amount < 0) map.find(key)->place.fail("'{}' cannot be negative", key);
  return std::llround(amount * static_cast<double>(unit));
}

ConfiguredQueue read_queue(const Node& node, int position) {
  ConfiguredQueue queue{.time = read_amount(node, "time", 60),
                        .max_size = read_amount(node, "max_size", kGibibyte),
                        .slot_size = read_amount(node, "slot_size", kGibibyte),
                        .group = position};
  for (const std::string_view name : split_words(node.key, ", ")) queue.names.emplace_back(name);
  read_setting(node, "max_slots", queue.max_slots);
  read_setting(node, "parallel_envs", queue.parallel_envs);
  read_setting(node, "priority", queue.priority);
  read_setting(node, "group", queue.group);
  read_setting(node, "default", queue.is_default);
  read_setting(node, "smt", queue.smt);
  for (const Node& copro : child_of(node, "copros").entries()) {
    ConfiguredQueue::Devices& devices = queue.copros[copro.key];
    read_setting(copro, "max_quantity", devices.max_quantity);
    read_setting(copro, "classes", devices.classes);
    read_setting(copro, "exclusive", devices.exclusive);
  }
  return queue;
}

void read_coprocessor(const Node& node, Coprocessor& copro) {
  bool has_classes = false, uses_modules = false;
  std::string constraint;  // true, or in old files the name of a feature
  read_setting(node, "classes", has_classes);
  read_setting(node, "uses_modules", uses_modules);
  read_setting(node, "class_constraint", constraint);
  copro.class_constraint = !constraint.empty() && parse_switch(constraint).value_or(true);
  read_setting(node, "presence_test", copro.presence_test);
  read_setting(node, "resource", copro.resource);
  read_setting(node, "default_class", copro.default_class);
  read_setting(node, "include_more_capable", copro.include_more_capable);
  read_setting(node, "class_resource", copro.class_resource);
  read_setting(node, "uses_pe", copro.uses_pe);
  read_setting(node, "account", copro.account);
  read_setting(node, "account_auto_pattern", copro.account_auto_pattern);
  if (uses_modules) read_setting(node, "module_parent", copro.module_parent = node.key);
  if (!has_classes) return;
  for (const Node& type : child_of(node, "class_types").entries()) {
    Coprocessor::Class& added = copro.class_types.emplace_back(Coprocessor::Class{type.key, type.key});
    read_setting(type, "resource", added.resource);
    read_setting(type, "capability", added.capability);
  }
  std::sort(copro.class_types.begin(), copro.class_types.end(), [](const auto& a, const auto& b) {
    return std::tie(a.capability, a.key) < std::tie(b.capability, b.key);
  });
}

void read_method(const Node& node, MethodOptions& options) {
  read_setting(node, "run_parallel", options.run_parallel);
  read_setting(node, "parallel_disable_matches", options.parallel_disable_matches);
  read_setting(node, "log_to_file", options.log_to_file);
  read_setting(node, "copy_environment", options.copy_environment);
  read_setting(node, "export_vars", options.export_vars);
  read_setting(node, "preserve_modules", options.preserve_modules);
  read_setting(node, "add_module_paths", options.add_module_paths);
  read_setting(node, "mail_support", options.mail_support);
  read_setting(node, "mail_mode", options.mail_mode);
  read_setting(node, "notify_ram_usage", options.notify_ram_usage);
  read_setting(node, "set_time_limit", options.set_time_limit);
  read_setting(node, "set_hard_time", options.set_hard_time);
  read_setting(node, "array_holds", options.array_holds);
  read_setting(node, "keep_jobscript", options.keep_jobscript);
  read_setting(node, "allow_nested_queuing", options.allow_nested_queuing);
  read_setting(node, "strict_dependancies", options.strict_dependencies);  // as one release spelt it
  read_setting(node, "strict_dependencies", options.strict_dependencies);
  read_setting(node, "extra_args", options.extra_args);
  read_setting(node, "large_job_split_pe", options.large_job_split_pe);
  read_setting(node, "ram_resources", options.ram_resources);
  read_setting(node, "thread_ram_divide", options.thread_ram_divide);
  read_setting(node, "min_priority", options.min_priority);
  read_setting(node, "max_priority", options.max_priority);
}

}  // namespace

const MethodOptions& UpstreamSettings::options(std::string_view backend) const {
  static const MethodOptions kDefaults;
  const auto found = methods.find(backend);
  return found == methods.end() ? kDefaults : found->second;
}

std::string method_name(const std::string& backend) { return backend == "local" ? "shell" : backend; }

UpstreamSettings read_upstream_settings(const Node& document) {
  UpstreamSettings settings;
  read_setting(document, "export_vars", settings.export_vars);
  read_setting(document, "thread_control", settings.thread_control);
  for (const Node& queue : child_of(document, "queues").entries()) {
    if (queue.kind != Node::Kind::kNull)
      settings.queues.push_back(read_queue(queue, static_cast<int>(settings.queues.size())));
  }
  for (const Node& copro : child_of(document, "coproc_opts").entries())
    read_coprocessor(copro, settings.coprocessors[copro.key]);
  // Upstream's defaults for Grid Engine rest on the file's queues: their slots stand for memory.
  settings.methods["sge"] = {.notify_ram_usage = settings.queues.empty(),
                             .set_hard_time = !settings.queues.empty()};
  for (const char* backend : {"local", "slurm", "sge"})
    read_method(child_of(child_of(document, "method_opts"), method_name(backend)), settings.methods[backend]);
  return settings;
}

}  // namespace fascicle
