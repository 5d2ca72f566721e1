#include "engine/store/home.h"

#include "support/error.h"
#include "support/host.h"

namespace fascicle {

Home Home::of_user() {
  Path folder;
  if (const auto home = environment_value("WF_HOME")) {
    folder = *home;
  } else if (const auto state = environment_value("XDG_STATE_HOME")) {
    folder = Path(*state) / "fascicle";
  } else if (const auto user = environment_value("HOME")) {
    folder = Path(*user) / ".local/state/fascicle";
  } else {
    fail("HOME is not set, so there is no place for the state; set WF_HOME to a folder of yours");
  }
  return {real_disk(), std::filesystem::absolute(folder)};
}

std::vector<Store> Home::stores() const {
  std::vector<Store> all;
  for (const std::string& name : disk_->list(folder_ / "stores")) all.push_back(store(name));
  return all;
}

RunId Home::new_run_id() const {
  const Baton counter(*disk_, folder_ / "next-id", kFirstRunId);
  for (Patience patience(*disk_, folder_ / "next-id");; patience.wait()) {
    const Baton::Value seen = counter.peek();
    if (counter.pass(seen, seen.successor())) return seen.number;
  }
}

}  // namespace fascicle
