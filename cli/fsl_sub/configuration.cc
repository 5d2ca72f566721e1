#include "cli/fsl_sub/configuration.h"

#include <algorithm>

#include "engine/site/settings.h"

namespace fascicle::fsl_sub {
namespace {

constexpr std::string_view kPolicy = R"(
# Fascicle's own settings. Remove the '#' before those that you want.
wf:
  # limits:  # for each user, over all of their work; amounts, or shares of the cluster
  #   cpus: 15%
  #   memory: 30%
  # rules:  # what a call gets that does not say
  #   - {program: recon-all, time: 24h, memory: 8G}
)";

std::string scalar(const std::string& text) {
  const bool plain =
      !text.empty() &&
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-=%") ==
          std::string::npos &&
      text != "-" && text[0] != '%' && text != "=" && lower_case(text) != "null";
  if (plain) return text;
  std::string quoted;
  for (const char c : text) quoted += c == '"' || c == '\\' ? fmt::format("\\{}", c) : std::string(1, c);
  return '"' + printable(quoted) + '"';  // YAML reads printable's escapes
}

// What follows a key's colon or an item's dash.
std::string block(const Node& node, const std::string& indent) {
  if (node.kind == Node::Kind::kNull) return " null\n";
  if (node.kind == Node::Kind::kScalar) return " " + scalar(node.scalar) + "\n";
  const bool is_list = node.kind == Node::Kind::kList;
  if (node.children.empty()) return is_list ? " []\n" : " {}\n";
  std::string text = "\n";
  for (const Node& child : node.children)
    text += indent + (is_list ? "-" : scalar(child.key) + ":") + block(child, indent + "  ");
  return text;
}

std::string flow_list(const Strings& items) {
  Strings scalars;
  for (const std::string& item : items) scalars.push_back(scalar(item));
  return "[" + join(scalars, ", ") + "]";
}

std::string queue_entry(const Queue& queue) {
  std::string text = fmt::format("  {}:\n", scalar(queue.name));
  if (queue.is_default) text += "    default: true\n";
  if (queue.max_time > 0)
    text += fmt::format("    time: {}  # minutes\n", std::max<Seconds>(queue.max_time / 60, 1));
  text +=
      fmt::format("    max_slots: {}\n", queue.max_cpus > 0 ? queue.max_cpus : ConfiguredQueue().max_slots);
  const auto gigabytes = [](Bytes bytes) { return std::max<Bytes>(bytes / kGibibyte, 1); };
  if (queue.max_memory > 0)
    text += fmt::format("    max_size: {}  # GB for a job\n", gigabytes(queue.max_memory));
  if (queue.max_memory_per_cpu > 0)
    text += fmt::format("    slot_size: {}  # GB for a core\n", gigabytes(queue.max_memory_per_cpu));
  if (!queue.parallel_envs.empty())
    text += fmt::format("    parallel_envs: {}\n", flow_list(queue.parallel_envs));
  if (queue.max_gpus > 0) {
    text += fmt::format(
        "    copros:\n      cuda:\n        max_quantity: {}\n        exclusive: {}  # keeps other work off\n",
        queue.max_gpus, queue.gpu_only);
  }
  return text;
}

std::string rule_entry(const Rule& rule) {
  Strings parts;
  if (!rule.names.empty()) parts.push_back("name: " + flow_list(rule.names));
  if (!rule.programs.empty()) parts.push_back("program: " + flow_list(rule.programs));
  if (rule.supply.time > 0) parts.push_back("time: " + format_duration(rule.supply.time));
  if (rule.supply.memory > 0) parts.push_back("memory: " + format_memory(rule.supply.memory));
  if (rule.supply.gpus) parts.push_back(fmt::format("gpus: {}", *rule.supply.gpus));
  return "{" + join(parts, ", ") + "}";
}

std::string method_entry(const std::string& backend, const MethodOptions& method) {
  std::string text = fmt::format("method_opts:\n  {}:\n", method_name(backend));
  const auto add = [&](std::string_view key, const auto& value, std::string_view meaning) {
    text += fmt::format("    {}: {}  # {}\n", key, value, meaning);
  };
  add("queues", backend != "local", "whether jobs go to a scheduler");
  if (backend == "local") {
    add("run_parallel", method.run_parallel, "run the tasks of an array side by side");
    add("parallel_disable_matches", flow_list(method.parallel_disable_matches),
        "but not those of these programs");
    add("log_to_file", method.log_to_file, "else jobs write to fsl_sub's own streams");
    return text;
  }
  add("copy_environment", method.copy_environment, "else jobs get only export_vars, and a login shell");
  add("set_time_limit", method.set_time_limit, "make -T a limit, not just an estimate");
  add("notify_ram_usage", method.notify_ram_usage, "pass -R on to the scheduler");
  add("strict_dependencies", method.strict_dependencies, "cancel a job whose parent fails");
  add("allow_nested_queuing", method.allow_nested_queuing, "submit from inside jobs too");
  add("mail_support", method.mail_support, "heed -m and -M");
  return text;
}

std::string settings_text(const std::string& backend, const UpstreamSettings& settings, const Site* site) {
  std::string text = fmt::format("method: {}\nexport_vars: []\nthread_control: {}\n", method_name(backend),
                                 flow_list(settings.thread_control));
  text += method_entry(backend, settings.options(backend));
  if (site == nullptr || site->queues.empty()) {
    text += "queues: {}\n";
  } else {
    text +=
        "# Without this section the queues are read from the scheduler, and so stay up to date.\nqueues:\n";
    for (const Queue& queue : site->queues) text += queue_entry(queue);
  }
  text += "coproc_opts:\n  cuda:\n    presence_test: nvidia-smi\n";
  if (site != nullptr)
    text +=
        fmt::format("    resource: {}\n", scalar(site->gpu_resource.empty() ? "gpu" : site->gpu_resource));
  return text;
}

}  // namespace

std::string describe_configuration(Backend& backend, const SiteFile& file) {
  const Site* site = file.upstream.queues.empty() ? backend.site() : nullptr;
  const Node defaults = parse_document(settings_text(backend.name(), file.upstream, site), "the defaults");
  Node merged = defaults;
  if (file.document.kind == Node::Kind::kMap) lay_over(merged, file.document);
  // WF_BACKEND outranks the files, and an empty section of theirs hides no queue.
  for (Node& entry : merged.children) {
    if (entry.key == "method" || (entry.key == "queues" && site != nullptr))
      entry = *defaults.find(entry.key);
  }
  std::string text = block(merged, "").substr(1);
  for (const std::string& name : file.files) text += fmt::format("# from {}\n", printable(name));
  if (backend.name() == "local") return text;
  text += "# After the rules of wf.rules come these, for FSL's own jobs:\n";
  for (const Rule& rule : shipped_rules()) text += fmt::format("#   - {}\n", rule_entry(rule));
  return text;
}

std::string starter_configuration(Backend& backend) {
  return "# A site file for fsl_sub and wf. Save it as PREFIX/etc/fascicle/fsl_sub.yml, or as "
         "~/.fsl_sub.yml.\n" +
         settings_text(backend.name(), {}, backend.site()) +
         std::string(backend.site() != nullptr ? kPolicy : "");
}

}  // namespace fascicle::fsl_sub
