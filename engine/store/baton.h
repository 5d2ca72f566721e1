// Compare-and-swap on a shared file system, without locks.
//
// A folder holds one empty file, whose name is the value, and renaming it changes the value. No value ever
// comes back, so a process that stalled for a week and then acts on what it saw can only fail.
#pragma once

#include <cstdint>
#include <string>

#include "engine/store/disk.h"

namespace fascicle {

class Baton {
 public:
  struct Value {
    std::int64_t number = 0;
    std::string name;  // "<number>" at first, then "<number>-<token>"

    static Value parse(const std::string& name);
    // One that no other process will propose.
    Value successor() const;
    bool operator==(const Value&) const = default;
  };

  Baton(Disk& disk, Path folder, std::int64_t first_number);

  // Writes nothing. The first value if nobody has passed the baton yet.
  Value peek() const;
  // Of all who saw `from`, at most one gets true. A false answer can be wrong only if `to` was passed on at
  // once.
  bool pass(const Value& from, const Value& to) const;

 private:
  Disk* disk_;
  Path folder_;
  Value first_;
};

// Paces a loop that retries after lost races or stale listings, and ends it if `what` never settles.
class Patience {
 public:
  Patience(Disk& disk, Path what) : disk_(disk), what_(std::move(what)) {}
  void wait();

 private:
  Disk& disk_;
  Path what_;
  int tries_ = 0;
  double waited_ = 0;
};

}  // namespace fascicle
