#include "tests/model/disk.h"

#include "support/error.h"

namespace fascicle::model {

std::size_t FileServer::bytes() const {
  std::size_t total = 0;
  for (const auto& [name, file] : files) total += file.bytes.size();
  return total;
}

Strings Mount::true_listing(const Path& folder) const {
  const std::string prefix = folder.native() + "/";
  Strings names;
  for (auto file = server_.files.lower_bound(prefix);
       file != server_.files.end() && file->first.starts_with(prefix); ++file) {
    std::string name =
        file->first.substr(prefix.size(), file->first.find('/', prefix.size()) - prefix.size());
    if (names.empty() || names.back() != name) names.push_back(std::move(name));
  }
  return names;
}

Strings Mount::list(const Path& folder) {
  step();
  if (lag == 0) return true_listing(folder);
  const auto cached = listings_.find(folder);
  if (cached != listings_.end() && now_ < cached->second.first + lag && misbehaves())
    return cached->second.second;
  return (listings_[folder] = {now_, true_listing(folder)}).second;
}

const FileServer::File* Mount::find(const Path& file) {
  step();
  const auto found = server_.files.find(file);
  if (found == server_.files.end()) return nullptr;
  const bool is_late = found->second.creator != this && now_ < found->second.created + lag && misbehaves();
  return is_late ? nullptr : &found->second;
}

std::optional<std::string> Mount::read(const Path& file) {
  const FileServer::File* found = find(file);
  return found == nullptr ? std::nullopt : std::optional(found->bytes);
}

void Mount::changed(const Path& file) {
  listings_.erase(file.parent_path());
  step();
}

bool Mount::publish(const Path& file, std::string_view bytes) {
  step();
  if (server_.full) fail_system("write", file.native(), ENOSPC);
  const bool is_new =
      server_.files.try_emplace(file, FileServer::File{std::string(bytes), now_, this}).second;
  changed(file);
  return is_new;
}

bool Mount::rename(const Path& from, const Path& to) {
  step();
  auto file = server_.files.extract(from);
  const bool was_there = !file.empty();
  if (was_there) server_.files[to] = {std::move(file.mapped().bytes), now_, this};
  changed(to);
  // The reply was lost, and the request repeated.
  return was_there && (lag == 0 || !misbehaves());
}

void Mount::remove(const Path& file) {
  step();
  server_.files.erase(file);
  changed(file);
}

void Mount::found(const Path& folder, const std::string& name) {
  step();
  if (true_listing(folder).empty()) server_.files[folder / name] = {"", now_, this};
  changed(folder / name);
}

}  // namespace fascicle::model
