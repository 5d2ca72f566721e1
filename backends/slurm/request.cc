#include "backends/slurm/request.h"

#include <algorithm>

#include "backends/batch/words.h"
#include "support/error.h"

namespace fascicle::slurm {
namespace {

using batch::divide_up;

// Whether the word is the long option `name`, with or without its value.
bool is_option(std::string_view word, std::string_view name) {
  return word.substr(0, word.find('=')) == name;
}

bool asks_for_memory(std::string_view word) {
  return is_option(word, "--mem") || is_option(word, "--mem-per-cpu") || is_option(word, "--mem-per-gpu");
}

std::string without_memory(std::string_view directive) {
  const auto words = split_words(directive);
  Strings kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!asks_for_memory(words[i])) {
      kept.emplace_back(words[i]);
    } else if (words[i].find('=') == std::string_view::npos) {
      ++i;
    }
  }
  return join(kept, " ");
}

// One line of whole characters, well within accounting's column.
std::string job_name(std::string_view name) {
  constexpr std::size_t kLongest = 200;
  std::size_t size = std::min(name.size(), kLongest);
  while (size > 0 && size < name.size() && (name[size] & 0xc0) == 0x80) --size;
  return name.empty() ? "job" : printable(name.substr(0, size));
}

std::string dependency_expression(const JobSpec& job) {
  using Kind = Dependency::Kind;
  std::vector<Dependency> after = job.after;
  std::erase_if(after, [](const Dependency& one) { return parse_integer(one.job.id).value_or(0) <= 0; });
  // aftercorr alone would wait for ever on an element that failed. Slurm cannot mix "or" with "and".
  if (after.size() == 1 && after[0].kind == Kind::kEachElement && job.elements > 0)
    return fmt::format("aftercorr:{0}?afterany:{0}", after[0].job.id);
  std::string ended, succeeded;
  for (const Dependency& one : after)
    (one.kind == Kind::kSucceeded ? succeeded : ended) += ':' + job_word(one.job);
  Strings terms;
  if (!ended.empty()) terms.push_back("afterany" + ended);
  if (!succeeded.empty()) terms.push_back("afterok" + succeeded);
  return join(terms, ",");
}

std::string mail_types(std::string_view letters) {
  Strings types;
  if (batch::mentions(letters, {"b"})) types.emplace_back("BEGIN");
  if (batch::mentions(letters, {"e"})) types.emplace_back("END");
  if (batch::mentions(letters, {"a"})) types.emplace_back("FAIL,REQUEUE");
  return join(types, ",");
}

class Builder {
 public:
  explicit Builder(const JobSpec& job)
      : job_(job), placement_(job.placement), raw_(batch::split_raw(job.placement.arguments)) {
    request_.directives =
        batch::read_directives(placement_.directives_from, kDirectivePrefix, batch::Scan::kHeader);
  }

  batch::Request build() {
    refuse_array(request_.directive_words());
    refuse_array(raw_);
    add("job-name", job_name(job_.name));
    add_files();
    add_placement();
    add_resources();
    add_order();
    add_raw_and_token();
    return std::move(request_);
  }

 private:
  void add(std::string_view option, std::string_view value) {
    if (!value.empty()) request_.options.push_back(fmt::format("--{}={}", option, value));
  }
  void add(std::string_view option, std::int64_t amount, std::string_view unit = "") {
    if (amount > 0) add(option, fmt::format("{}{}", amount, unit));
  }

  // The extra elements would find their task claimed, and do nothing.
  static void refuse_array(const Strings& words) {
    for (const std::string& word : words) {
      if (is_option(word, "--array") || word.starts_with("-a"))
        fail("'{}' cannot be passed on to sbatch; for an array use --array_native", printable(word));
    }
  }

  void add_files() {
    const std::string& folder = job_.folder.native();
    const bool is_array = job_.elements > 0;
    std::string output, setup;
    if (folder.find('\\') == std::string::npos) {
      // Slurm expands a "%" in the working folder too, so the path cannot be relative.
      for (const char letter : folder) output.append(letter == '%' ? 2 : 1, letter);
      output += is_array ? "/%A_%a.out" : "/%j.out";
    } else {
      output = "/dev/null";
      setup = batch::enter_folder(
          job_.folder, is_array ? "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.out" : "$SLURM_JOB_ID.out");
    }
    add("chdir", folder);
    add("output", output);
    if (!request_.directives.empty()) add("error", output);
    add("open-mode", "append");
    request_.body = batch::script_body(job_, setup);
  }

  void add_placement() {
    add("partition", join(placement_.queues, ","));
    add("nodelist", join(placement_.hosts, ","));
    add("account", placement_.account);
    add("qos", placement_.qos);
    add("constraint", placement_.constraint);
    add("nice", -placement_.priority);
    add("mail-type", mail_types(placement_.mail_on));
    add("mail-user", placement_.mail_to);
    if (!placement_.requeue) {
      request_.options.emplace_back("--no-requeue");
    } else if (request_.directives.empty()) {
      request_.options.emplace_back("--requeue");
    }
  }

  void add_resources() {
    const Resources& resources = job_.resources;
    if (placement_.ranks > 0 || request_.directives.empty()) add("ntasks", std::max(placement_.ranks, 1));
    if (resources.cpus > 1 || request_.directives.empty()) add("cpus-per-task", resources.cpus);
    add("time", divide_up(resources.time, 60));
    add_memory();
    Strings gres = placement_.resources;
    if (resources.gpus > 0) {
      const std::string& type = placement_.gpu_type;
      const std::string count = fmt::format("{}{}{}", type, type.empty() ? "" : ":", resources.gpus);
      if (placement_.ranks > 0) {
        add("gpus-per-task", count);
      } else {
        gres.push_back((placement_.gpu_resource.empty() ? "gpu" : placement_.gpu_resource) + ":" + count);
      }
    }
    add("gres", join(gres, ","));
  }

  // sbatch refuses two ways of asking for memory, even where one should override the other.
  void add_memory() {
    const Resources& resources = job_.resources;
    const bool raw_asks = std::any_of(raw_.begin(), raw_.end(), asks_for_memory);
    if (raw_asks || resources.memory > 0) {
      for (std::string& line : request_.directives) line = without_memory(line);
    }
    if (raw_asks) return;
    if (placement_.ranks > 0) {
      add("mem-per-cpu", divide_up(resources.memory, kMebibyte * resources.cpus), "M");
    } else {
      add("mem", divide_up(resources.memory, kMebibyte), "M");
    }
  }

  void add_order() {
    if (job_.elements > 0) {
      add("array",
          fmt::format("1-{}", job_.elements) + (job_.throttle > 0 ? fmt::format("%{}", job_.throttle) : ""));
    }
    const std::string dependency = dependency_expression(job_);
    add("dependency", dependency);
    if (batch::mentions(dependency, {"afterok"})) add("kill-on-invalid-dep", "yes");
    if (job_.delay > 0) add("begin", fmt::format("now+{}", job_.delay));
  }

  // Some sites bill by the comment, so the token is added to the user's.
  void add_raw_and_token() {
    Strings words = request_.directive_words();
    words.insert(words.end(), raw_.begin(), raw_.end());
    std::string comment;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "--comment" && i + 1 < words.size()) comment = words[i + 1] + ' ';
      if (words[i].starts_with("--comment=")) comment = words[i].substr(words[i].find('=') + 1) + ' ';
    }
    request_.options.insert(request_.options.end(), raw_.begin(), raw_.end());
    if (!job_.token.empty()) add("comment", comment + batch::tag(job_.token));
  }

  const JobSpec& job_;
  const Placement& placement_;
  const Strings raw_;
  batch::Request request_;
};

}  // namespace

batch::Request request_for(const JobSpec& job) { return Builder(job).build(); }

std::string job_word(const JobRef& job) {
  return job.element > 0 ? fmt::format("{}_{}", job.id, job.element) : job.id;
}

}  // namespace fascicle::slurm
