#pragma once

#include <string>

#include "engine/store/store.h"

namespace fascicle {

// The records of one local driver, appended to one file: far cheaper than a file for each.
class Journal {
 public:
  Journal(Store store, RunId run, const ProcessIdentity& writer);

  // The record survives this process once this returns.
  void append(const Record& record);
  // Lets the records so far be folded. Later ones go to a new file.
  void close();
  int size() const { return size_; }

  // Closes the journals whose writers have died. The store must be this host's.
  static void close_abandoned(const Store& store);

 private:
  Store store_;
  RunId run_;
  std::string writer_;
  int files_ = 0;
  int size_ = 0;
  Path path_;
  FileDescriptor file_;
};

}  // namespace fascicle
