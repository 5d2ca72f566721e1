#include "cli/fsl_sub/extras.h"

#include <algorithm>

#include "support/environment.h"
#include "support/error.h"

namespace fascicle::fsl_sub {
namespace {

// Upstream writes the text into a directive, where blanks part words unless they are quoted.
void split_arguments(std::string_view text, Strings& words) {
  char quote = 0;
  bool in_word = false;
  for (const char c : text) {
    const bool parts_words = quote == 0 && (c == ' ' || c == '\t' || c == '\n');
    if (!parts_words && !in_word) words.emplace_back();
    in_word = !parts_words;
    if (c == quote || (quote == 0 && (c == '"' || c == '\''))) {
      quote = quote == 0 ? c : '\0';
    } else if (in_word) {
      words.back() += c;
    }
  }
  if (quote != 0) fail_usage("a quote is not closed in the scheduler argument {}", printable(text));
}

// Removes each "--name=VALUE", "--name VALUE" and "-x VALUE", and keeps the last value.
void lift(Strings& words, std::string_view name, std::string_view letter, std::string& value) {
  for (auto word = words.begin(); word != words.end();) {
    if (word->starts_with(std::string(name) + "=")) {
      value = word->substr(name.size() + 1);
      word = words.erase(word);
    } else if ((*word == name || *word == letter) && word + 1 != words.end()) {
      value = word[1];
      word = words.erase(word, word + 2);
    } else {
      ++word;
    }
  }
}

bool mentions(const Strings& words, std::initializer_list<std::string_view> clues) {
  return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
    return std::any_of(clues.begin(), clues.end(),
                       [&](std::string_view clue) { return word.find(clue) != std::string::npos; });
  });
}

bool mentions(const Placement& placement, std::initializer_list<std::string_view> clues) {
  return mentions(placement.arguments, clues) || mentions(placement.resources, clues);
}

}  // namespace

void add_extras(const std::string& backend, const Options& options, Placement& placement,
                std::string& queues) {
  Strings& words = placement.arguments;
  for (const auto& [name, value] : current_environment()) {
    if (name.starts_with("FSLSUB_EXTRA_")) split_arguments(value, words);
  }
  for (const std::string& extra : options.all("extra")) split_arguments(extra, words);
  if (backend == "slurm") {
    lift(words, "--qos", "-q", placement.qos);
    lift(words, "--account", "-A", placement.account);
    lift(words, "--partition", "-p", queues);
  } else {
    lift(words, "-P", "-P", placement.account);
    lift(words, "-q", "-q", queues);
  }
}

bool sets_time(const Placement& placement, const MethodOptions& method) {
  const Strings& words = placement.arguments;
  return mentions(placement, {"--time", "_rt="}) || mentions(method.extra_args, {"--time", "_rt="}) ||
         std::any_of(words.begin(), words.end(),
                     [](const std::string& word) { return word.starts_with("-t"); });
}

bool sets_memory(const Placement& placement, const MethodOptions& method) {
  return mentions(placement, {"--mem", "mem=", "mem_free="}) ||
         mentions(method.extra_args, {"--mem", "mem=", "mem_free="});
}

bool sets_gpus(const Placement& placement) { return mentions(placement, {"--gpus", "gpu:", "gpu="}); }

}  // namespace fascicle::fsl_sub
