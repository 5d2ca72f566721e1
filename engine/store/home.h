// The state folder, WF_HOME: a store for each cluster and host, and the counter of run ids.
#pragma once

#include <string>
#include <vector>

#include "engine/store/store.h"

namespace fascicle {

class Home {
 public:
  Home(Disk& disk, Path folder) : disk_(&disk), folder_(std::move(folder)) {}
  // WF_HOME, else $XDG_STATE_HOME/fascicle, else ~/.local/state/fascicle.
  static Home of_user();

  const Path& folder() const { return folder_; }
  Store store(const std::string& name) const { return {*disk_, folder_ / "stores" / name}; }
  std::vector<Store> stores() const;

  // No two calls, on any host, get the same id.
  RunId new_run_id() const;

 private:
  Disk* disk_;
  Path folder_;
};

}  // namespace fascicle
