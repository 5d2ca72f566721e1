#pragma once

#include <string>

namespace fascicle {

// The names of the variables in which a back end tells a job about itself. An empty name is one that it
// lacks.
struct JobVariables {
  std::string job_id;
  std::string array_job_id;  // where each element has a job_id of its own
  std::string task;
  std::string first_task;
  std::string last_task;
  std::string task_step;
  std::string task_count;
  std::string cpus;
  std::string submit_folder;
};

}  // namespace fascicle
