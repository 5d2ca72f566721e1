#include "engine/store/baton.h"

#include <unistd.h>

#include <algorithm>

#include "support/error.h"

namespace fascicle {

Baton::Value Baton::Value::parse(const std::string& name) {
  return {parse_integer(split(name, '-').front()).value_or(-1), name};
}

Baton::Value Baton::Value::successor() const {
  return {number + 1, fmt::format("{}-{}", number + 1, unique_token())};
}

Baton::Baton(Disk& disk, Path folder, std::int64_t first_number)
    : disk_(&disk), folder_(std::move(folder)), first_{first_number, std::to_string(first_number)} {}

Baton::Value Baton::peek() const {
  // A listing made during a rename may show both names, or neither.
  Value newest = first_;
  for (int tries = 0; tries < 3 && newest == first_; ++tries) {
    for (const std::string& name : disk_->list(folder_)) {
      if (const Value value = Value::parse(name); value.number > newest.number) newest = value;
    }
  }
  return newest;
}

bool Baton::pass(const Value& from, const Value& to) const {
  if (from == first_) disk_->found(folder_, first_.name);
  // NFS may repeat a rename whose reply was lost, and report the repeat's failure.
  return disk_->rename(folder_ / from.name, folder_ / to.name) || disk_->read(folder_ / to.name).has_value();
}

void Patience::wait() {
  constexpr double kMostSeconds = 120;  // twice the time for which NFS keeps a listing by default
  if (waited_ > kMostSeconds) {
    fail("{} did not settle within {} s: a file in it is missing, or the file system is unwell",
         what_.native(), kMostSeconds);
  }
  // Racing processes differ in their ids, so they do not stay in step.
  const double jitter = 1 + (::getpid() + tries_) % 7 / 7.0;
  const double seconds = jitter * std::min(0.0002 * tries_ * tries_, 0.5);
  ++tries_;
  waited_ += seconds;
  disk_.pause(seconds);
}

}  // namespace fascicle
