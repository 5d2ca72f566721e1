#include "engine/store/journal.h"

#include <fcntl.h>

#include "engine/store/codec.h"
#include "support/error.h"

namespace fascicle {
namespace {

void close_file(const Path& path) { real_disk().rename(path, Path(path).replace_extension()); }

}  // namespace

Journal::Journal(Store store, RunId run, const ProcessIdentity& writer)
    : store_(std::move(store)), run_(run), writer_(fmt::format("{}.{}", writer.pid, writer.birth)) {}

void Journal::append(const Record& record) {
  if (!file_) {
    make_folders(store_.records_folder(), 0700);
    path_ = store_.records_folder() /
            fmt::format("{}.journal.{}.{:06}{}", run_, writer_, files_++, Store::kOpenSuffix);
    file_ = open_file(path_, O_WRONLY | O_CREAT | O_EXCL, 0600);
  }
  write_all(file_.get(), encode_record(record), path_.native());
  ++size_;
}

void Journal::close() {
  if (!file_) return;
  file_ = {};
  size_ = 0;
  close_file(path_);
}

void Journal::close_abandoned(const Store& store) {
  for (const std::string& name : real_disk().list(store.records_folder())) {
    const auto parts = split(name, '.');
    if (!name.ends_with(Store::kOpenSuffix) || parts.size() < 4) continue;
    const ProcessIdentity writer{static_cast<pid_t>(parse_integer(parts[2]).value_or(0)),
                                 std::string(parts[3])};
    if (!writer.alive()) close_file(store.records_folder() / name);
  }
}

}  // namespace fascicle
