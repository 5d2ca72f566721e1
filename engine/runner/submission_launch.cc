#include "engine/runner/submission_launch.h"

#include <fmt/core.h>

namespace fascicle {

SubmissionLogs submission_logs(const Run& run, TaskId task) {
  const Path folder = run.definition().submission->log_folder;
  if (folder == "/dev/null") return {folder, folder};
  const int number = run.array_number(task);
  const std::string id = std::to_string(run.public_id()) + (number > 0 ? fmt::format(".{}", number) : "");
  return {folder / (run.definition().name + ".o" + id), folder / (run.definition().name + ".e" + id)};
}

Launch submission_launch(const Run& run, const Attempt& attempt, const Setting& setting) {
  const Submission& submission = *run.definition().submission;
  Strings words = submission.words;
  if (!submission.task_file.empty()) {
    const std::string text = read_text_file(submission.task_file, kAnySize);
    const auto lines = split_lines(text);
    const auto line = static_cast<std::size_t>(run.array_number(attempt.task));
    words = {submission.shell, "-c", line <= lines.size() ? std::string(lines[line - 1]) : ""};
  } else if (words.empty()) {
    words = {submission.shell, "-c", run.graph().stage(attempt.task).command};
  }
  const SubmissionLogs logs = submission_logs(run, attempt.task);
  return {.command = {std::move(words), setting.environment}, .log = logs.out, .error_log = logs.err};
}

}  // namespace fascicle
