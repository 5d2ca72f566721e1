// One step of a cluster's work: fold the records, ask the scheduler once, decide, publish, act.
//
// Any process may tick at any time. Only the one that publishes the next snapshot acts on its decisions, and
// whatever it leaves undone by dying, a later tick finds in that snapshot.
#pragma once

#include <functional>

#include "engine/cluster/intents.h"

namespace fascicle {

struct TickRequest {
  // Adds a run to the state, or resumes one. It may be called several times.
  std::function<void(State&)> admit;
  RunId naming = 0;  // see Situation
  JobRef self;       // the job of ours that this process is
};

struct TickResult {
  std::map<RunId, std::string> refusals;
  std::optional<Receipt> trouble;  // the scheduler went down, or timed out, while jobs were being submitted
  bool unsettled = false;          // another tick within seconds may get further
  bool can_be_carried = true;      // whether there can be a tick job at all
};

// `view` is of all runs, however old, and is up to date afterwards. If the scheduler cannot be asked, this
// throws before admitting anything. Callers take their turn first.
TickResult tick(const Cluster& cluster, Store::View& view, const TickRequest& request = {});

// Whether the queue or the state shows something that no runner will see to. Asks the scheduler once, and
// writes nothing.
bool needs_attention(const Cluster& cluster, Store::View& view);

// Folds the records if there are many, without asking the scheduler.
void fold_if_due(const Cluster& cluster, const State& seen);

}  // namespace fascicle
