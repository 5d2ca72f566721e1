#include "engine/runner/late_axes.h"

#include "engine/graph/read_axis.h"
#include "support/error.h"

namespace fascicle {

std::vector<Record> read_due_axes(Run& run, Time now) {
  std::vector<Record> records;
  while (!run.ready_placeholders().empty()) {
    const TaskId placeholder = run.ready_placeholders().begin()->second;
    const Graph& graph = run.graph();
    try {
      Reading reading = read_axis(graph.values(), graph.next_axis(placeholder), graph.binding(placeholder));
      run.add_reading(reading);
      records.push_back({run.id(), std::move(reading)});
    } catch (const Error& error) {
      const Attempt failure{.task = placeholder,
                            .number = run.next_attempt(placeholder),
                            .outcome = Outcome::kFailed,
                            .detail = error.what(),
                            .started = now,
                            .ended = now};
      run.record(failure);
      records.push_back({run.id(), failure});
    }
  }
  return records;
}

}  // namespace fascicle
