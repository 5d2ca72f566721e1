// Resource quotas. Of each enabled set, the first rule that matches a job holds for it. Quotas only delay
// jobs, so one that depends on what we do not know beforehand, such as the host, is left out.
#include <fmt/core.h>
#include <fnmatch.h>

#include "backends/sge/describe.h"

namespace fascicle::sge {
namespace {

using Test = std::function<bool(const std::string&)>;

// "limit [name N] [users LIST] [projects LIST] [pes LIST] [queues LIST] [hosts LIST] to A=1,B=2"
batch::Fields read_rule(std::string_view line) {
  batch::Fields rule;
  const auto words = split_words(line);
  for (std::size_t i = 1; i + 1 < words.size();) {
    std::size_t last = i + 1;
    while (words[last].ends_with(',') && last + 1 < words.size()) ++last;
    rule.add(words[i], {words[i + 1].begin(), words[last].end()});
    i = last + 1;
  }
  return rule;
}

// "a,b", "{*}" or "*,!a".
bool selects(std::string_view filter, const Test& test) {
  bool any_wanted = false, wanted = false;
  for (const std::string_view entry : split_words(filter, "{}, ")) {
    if (entry.starts_with('!')) {
      if (test(std::string(entry.substr(1)))) return false;
    } else {
      any_wanted = true;
      wanted = wanted || test(std::string(entry));
    }
  }
  return wanted || !any_wanted;
}

// Whether its limits are totals for every job of this user's in its queues.
bool is_plain(const batch::Fields& rule) {
  return rule["projects"].empty() && rule["pes"].empty() && (rule["hosts"].empty() || rule["hosts"] == "*");
}

void add_limits(const batch::Fields& rule, Limit limit, const Site& site, std::vector<Limit>& limits) {
  if (limit.queues.size() == site.queues.size()) limit.queues.clear();
  const auto amounts = batch::Fields::of_pairs(rule["to"], ",");
  for (const auto& [resource, amount] : amounts.all()) {
    if (amount.find_first_of("0123456789") != 0) continue;
    if (resource == "slots") {
      limit.kind = Limit::Kind::kCpus;
    } else if (resource == site.gpu_resource) {
      limit.kind = Limit::Kind::kGpus;
    } else if (batch::has(site.memory_resources, resource)) {
      limit.kind = Limit::Kind::kMemory;
    } else if (resource == "h_rt") {
      limit.kind = Limit::Kind::kTime;
    } else {
      continue;
    }
    limit.per_job = limit.kind == Limit::Kind::kTime;
    limit.amount = limit.per_job ? batch::duration_of(amount) : batch::memory_of(amount, 1);
    limits.push_back(limit);
  }
}

}  // namespace

bool matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::vector<Limit> quota_limits(std::string_view rule_sets, const Site& site, const Test& is_me) {
  std::vector<Limit> limits;
  std::string_view set_name;
  Strings unmatched;  // queues, in this set
  int number = 0;
  for (const std::string_view line : split_lines(rule_sets)) {
    const auto words = split_words(line);
    if (words.size() < 2) continue;
    if (words[0] == "name") {
      set_name = words[1];
      number = 0;
      unmatched.clear();
      for (const Queue& queue : site.queues) unmatched.push_back(queue.name);
    }
    if (words[0] == "enabled" && lower_case(words[1]) != "true") unmatched.clear();
    if (words[0] != "limit") continue;
    ++number;
    const batch::Fields rule = read_rule(line);
    if (unmatched.empty() || !selects(rule["users"], is_me)) continue;
    Strings queues;
    std::erase_if(unmatched, [&](const std::string& queue) {
      if (!selects(rule["queues"], [&](const std::string& pattern) { return matches(pattern, queue); }))
        return false;
      queues.push_back(queue);
      return true;
    });
    if (queues.empty() || !is_plain(rule)) continue;
    const std::string name = fmt::format("resource quota {}/{}", set_name, number);
    if (rule["queues"].starts_with('{')) {
      for (const std::string& queue : queues)
        add_limits(rule, {.name = name, .queues = {queue}}, site, limits);
    } else {
      add_limits(rule, {.name = name, .queues = queues}, site, limits);
    }
  }
  return limits;
}

}  // namespace fascicle::sge
