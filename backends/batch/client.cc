#include "backends/batch/client.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include "support/error.h"
#include "support/host.h"

namespace fascicle::batch {

Captured Client::run(Strings words, std::string_view input) const {
  words.at(0) = folder / words.at(0);
  try {
    return capture({std::move(words), environment}, timeout, input);
  } catch (const Error& error) {
    return {.status = kCannotRun, .err = error.what()};
  }
}

std::string Client::ask(const Strings& words) const {
  Captured call = run(words);
  if (!call.succeeded()) fail_call(words.at(0), call);
  return std::move(call.out);
}

void Client::fail_call(std::string_view program, const Captured& call) const {
  if (call.timed_out) fail("{} did not answer {} within {}", scheduler, program, format_duration(timeout));
  fail("cannot ask {} ({}): {}", scheduler, program, last_lines(call.err.empty() ? call.out : call.err, 1));
}

Variables pick_variables(std::initializer_list<const char*> names) {
  Variables variables;
  for (const char* name : names) {
    if (const auto value = environment_value(name)) variables[name] = *value;
  }
  return variables;
}

std::string user_name() {
  const passwd* entry = ::getpwuid(::getuid());
  if (entry == nullptr) fail("user {} has no name on {}", ::getuid(), host_name());
  return entry->pw_name;
}

bool user_in_group(const std::string& group) {
  const struct group* entry = ::getgrnam(group.c_str());
  return entry != nullptr && (entry->gr_gid == ::getgid() || ::group_member(entry->gr_gid) != 0);
}

std::vector<Strings> in_parts(const Strings& words) {
  constexpr std::size_t kPartSize = 2000;
  std::vector<Strings> parts;
  for (const std::string& word : words) {
    if (parts.empty() || parts.back().size() == kPartSize) parts.emplace_back();
    parts.back().push_back(word);
  }
  return parts;
}

}  // namespace fascicle::batch
