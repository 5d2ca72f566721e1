// Job scripts. Options travel as arguments, and nothing of the user's starts a line of the script, so no text
// can be taken for a directive.
#pragma once

#include <string>
#include <string_view>

#include "engine/cluster/scheduler.h"

namespace fascicle::batch {

struct Request {
  Strings directives;  // the lines of the user's own script, without their prefix
  Strings options;     // these win over the directives
  std::string body;

  // What the scheduler is sent beside the options.
  std::string script(std::string_view prefix) const;
  // The same job with its options as directives, to read or to submit by hand.
  std::string standalone(std::string_view prefix) const;
  // The directives as a command line would have them.
  Strings directive_words() const;
};

// Sets the job's variables, runs the `setup` lines and executes the job's words.
std::string script_body(const JobSpec& job, std::string_view setup);

// Lines that enter the folder and send output to a file there, which the shell word `file` names. They serve
// where the scheduler would misread the folder's name.
std::string enter_folder(const Path& folder, std::string_view file);

// Slurm stops looking at a script's first command; Grid Engine reads on.
enum class Scan { kHeader, kWholeFile };
Strings read_directives(const Path& script, std::string_view prefix, Scan scan);

// People give an option and its value as one argument, "-l h_rt=60", as they would in a directive.
Strings split_raw(const Strings& arguments);

// A token as it is stored with a job, and the token in any text that holds one.
std::string tag(std::string_view token);
std::string token_in(std::string_view text);

}  // namespace fascicle::batch
