#include "cli/fsl_sub/holds.h"

#include "support/error.h"

namespace fascicle::fsl_sub {
namespace {

// "12", "12.3" or "12_3".
std::optional<Hold> parse_id(std::string_view word) {
  const std::size_t mark = word.find_first_of("._");
  const auto id = parse_integer(word.substr(0, mark));
  const auto task = mark == std::string_view::npos ? 0 : parse_integer(word.substr(mark + 1));
  if (!id || !task || *task < 0 || *task > INT32_MAX) return std::nullopt;
  return Hold{*id > 0 ? std::to_string(*id) : "", static_cast<int>(*task)};
}

// "qsub -terse" prints an array as "12.1-5:1", whose step must not pass for a job.
std::string without_task_ranges(std::string_view list) {
  Strings words;
  for (const std::string_view word : split_words(list, ", \t\r\n")) {
    const auto numbers = split_words(word, ".-:");
    const bool is_array = numbers.size() == 4 && parse_integer(numbers[0]) &&
                          word == fmt::format("{}.{}-{}:{}", numbers[0], numbers[1], numbers[2], numbers[3]);
    words.emplace_back(is_array ? numbers[0] : word);
  }
  return join(words, ",");
}

}  // namespace

void read_holds(const Options& options, bool takes_names, Submission& submission) {
  for (const std::string_view option : {"jobhold", "array_hold"}) {
    const std::string list = without_task_ranges(join(options.all(option), ","));
    bool per_task = option == "array_hold";
    for (const std::string_view word : split_words(list, ",:")) {
      // Scripts for upstream's Python module may give a whole expression of Slurm's.
      if (word == "afterany" || word == "afterok" || word == "aftercorr") {
        submission.strict_holds = submission.strict_holds || word == "afterok";
        per_task = word == "aftercorr";
        continue;
      }
      std::optional<Hold> hold = parse_id(word);
      if (!hold && !takes_names) {
        fail_usage("'{}' is not a job id; if an earlier submission failed, it printed none", printable(word));
      }
      if (!hold) hold = Hold{std::string(word)};
      hold->per_task = per_task;
      if (!hold->id.empty()) submission.holds.push_back(*hold);  // pipelines write -1 or 0 for no job
    }
  }
}

}  // namespace fascicle::fsl_sub
