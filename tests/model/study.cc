#include "tests/model/study.h"

#include <fmt/core.h>

namespace fascicle::model {

Definition subjects_and_parts(std::uint32_t subjects, std::uint32_t parts) {
  Definition definition{.name = "study", .folder = "/study"};
  definition.axes = {{.name = "subject", .kind = Axis::Kind::kGlob},
                     {.name = "part", .kind = Axis::Kind::kRange}};
  definition.readings = {{.axis = 0}, {.axis = 1, .first = 1, .range_size = parts}};
  for (std::uint32_t subject = 0; subject < subjects; ++subject)
    definition.readings[0].values.push_back(fmt::format("/data/hcp/{}/T1w/Diffusion", 100000 + subject));
  return definition;
}

Definition study(std::uint32_t subjects, std::uint32_t parts) {
  Definition definition = subjects_and_parts(subjects, parts);
  const Resources resources{.memory = 2 * kGibibyte, .time = Seconds{24} * 3600};
  definition.stages = {{.name = "split", .each = {0}, .resources = resources},
                       {.name = "fit", .each = {0, 1}, .after = {0}, .resources = resources},
                       {.name = "merge", .each = {0}, .after = {1}, .resources = resources}};
  return definition;
}

Definition submission(std::uint32_t tasks, std::vector<Hold> holds) {
  Definition definition{.name = "job", .folder = "/study", .stages = {{.name = "job"}}};
  definition.submission = Submission{.log_folder = "/dev/null", .holds = std::move(holds)};
  if (tasks == 0) return definition;
  definition.axes = {{.name = "task", .kind = Axis::Kind::kRange}};
  definition.readings = {{.first = 1, .range_size = tasks}};
  definition.stages[0].each = {0};
  return definition;
}

}  // namespace fascicle::model
