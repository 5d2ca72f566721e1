// A file server in memory, and hosts that mount it with the ways of NFS.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "engine/store/disk.h"
#include "support/clock.h"

namespace fascicle::model {

struct FileServer {
  struct File {
    std::string bytes;
    Time created = 0;
    const void* creator = nullptr;
  };
  std::map<std::string, File> files;
  bool full = false;

  std::size_t bytes() const;
};

class Mount : public Disk {
 public:
  Mount(FileServer& server, const Time& now) : server_(server), now_(now) {}

  // For so long a listing is reused, and a file that another host made may be reported missing.
  double lag = 0;
  // Before and after each operation: where other processes get their turn, and this one may be killed.
  std::function<void()> step = [] {};
  std::function<void(double)> sleep = [](double) {};
  std::function<bool()> misbehaves = [] { return false; };

  Strings list(const Path& folder) override;
  std::optional<std::string> read(const Path& file) override;
  bool exists(const Path& file) override { return find(file) != nullptr; }
  bool publish(const Path& file, std::string_view bytes) override;
  bool rename(const Path& from, const Path& to) override;
  void remove(const Path& file) override;
  void found(const Path& folder, const std::string& name) override;
  // The worst case: it excludes nobody.
  FileDescriptor take_turn(const Path& /*file*/, double /*most_seconds*/) override { return {}; }
  void pause(double seconds) override { sleep(seconds); }

 private:
  const FileServer::File* find(const Path& file);
  Strings true_listing(const Path& folder) const;
  void changed(const Path& file);

  FileServer& server_;
  const Time& now_;
  std::map<std::string, std::pair<Time, Strings>> listings_;
};

}  // namespace fascicle::model
