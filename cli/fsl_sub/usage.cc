#include "cli/fsl_sub/usage.h"

#include <array>

namespace fascicle::fsl_sub {

std::span<const Option> known_options() {
  static constexpr auto kOptions = std::to_array<Option>({
      {"name", 'N', "NAME", "The job's name, which starts its logs' names"},
      {"logdir", 'l', "FOLDER", "Where the logs go; /dev/null discards them"},
      {"jobhold", 'j', "ID,...", "Start once these jobs have ended"},
      {"jobtime", 'T', "MINUTES", "An estimate, which chooses the queue"},
      {"jobram", 'R', "GB", "Memory for the job, or each task; or with a unit, as 500M"},
      {"parallelenv", 's', "[NAME,]N", "Cores for the job, or each task"},
      {"queue", 'q', "QUEUE[@HOST],...", "Use these queues, whatever -T says"},
      {"array_task", 't', "FILE", "Run each line of FILE as a task"},
      {"array_native", 0, "N[-M[:STEP]]", "Run the command as N tasks, or as tasks N to M"},
      {"array_hold", 0, "ID,...", "Start each task once its counterparts have ended"},
      {"array_limit", 'x', "N", "Run at most N tasks at once"},
      {"coprocessor", 'c', "NAME", "Ask for a device; 'cuda' is a GPU"},
      {"coprocessor_multi", 0, "N", "How many devices"},
      {"coprocessor_class", 0, "CLASS", "This class of device, or a more capable one"},
      {"coprocessor_class_strict", 0, nullptr, "That class alone"},
      {"coprocessor_toolkit", 0, "VERSION", "Load this version of the device's module"},
      {"project", 0, "NAME", "Slurm's account, or Grid Engine's project"},
      {"resource", 'r', "REQUEST", "For Slurm's --gres or Grid Engine's -l; repeatable"},
      {"extra", 0, "ARGUMENTS", "For the scheduler as they are; repeatable"},
      {"usescript", 'F', nullptr, "Apply the scheduler's directives in the script"},
      {"export", 0, "NAME[=VALUE]", "Pass on or set a variable; repeatable"},
      {"priority", 'p', "N", "From 0 down to -1023"},
      {"noramsplit", 'S', nullptr, "Take no more cores for the sake of memory"},
      {"not_requeueable", 0, nullptr, "Do not run again after a node fails"},
      {"mailoptions", 'm', "LETTERS", "Mail at (b)egin, (e)nd, (a)bort, (s)uspend; (f)ull, (n)one"},
      {"mailto", 'M', "ADDRESS", "Where mail goes, if the site turns it on"},
      {"arch", 'a', "NAME", "Accepted and ignored"},
      {"novalidation", 'n', nullptr, "Do not check that the command exists here"},
      {"fileisimage", 'z', "FILE", "Do nothing if this file or image exists"},
      {"keep_jobscript", 0, nullptr, "Record the job in wrapper_ID.sh"},
      {"delete_job", 0, "ID", "Cancel a job"},
      {"has_queues", 0, nullptr, "Say whether jobs go to a cluster"},
      {"has_coprocessor", 0, "NAME", "Say whether jobs can have this device"},
      {"show_config", 0, nullptr, "Print the settings in force, with the queues"},
      {"verbose", 'v', nullptr, "Say on stderr what is asked for"},
      {"debug"},
      {"version", 'V', nullptr, "Print the version"},
      {"help", 'h', nullptr, "Print this"},
  });
  return kOptions;
}

std::string usage() {
  return "usage: fsl_sub [OPTION...] COMMAND [ARGUMENT...]\n"
         "       fsl_sub [OPTION...] -t FILE\n\n"
         "Submits a job to Slurm or Grid Engine and prints its id. With no cluster, or inside a job,\n"
         "runs it here and then prints its id. 'wf status' shows how jobs are doing.\n\n" +
         describe_options(known_options());
}

}  // namespace fascicle::fsl_sub
