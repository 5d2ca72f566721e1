// From what the user typed to a run, in whichever store it is.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/choose.h"

namespace fascicle::wf {

struct ListedRun {
  RunSummary summary;
  std::string store;
};

// Oldest first.
std::vector<ListedRun> list_runs(const Home& home);

struct FoundRun {
  Store store;
  std::unique_ptr<Backend> backend;  // null if the run belongs to another host or cluster
  Run run;
  std::string trouble;  // why the scheduler could not be asked

  // Throws if there is none, saying where to `verb` the run instead.
  Backend& own_backend(std::string_view verb) const;
};

// An id, a workflow's name for its latest run, or nothing for the latest of all.
FoundRun find_run(const Home& home, const std::string& word, Errand errand = Errand::kLook);

}  // namespace fascicle::wf
