// Finds this machine's Grid Engine without starting a process.
#pragma once

#include "backends/batch/client.h"

namespace fascicle::sge {

struct Cell {
  Path programs;       // empty if they are not on PATH
  Variables settings;  // SGE_ROOT and the like

  static Cell find();
  // $SGE_ROOT/$SGE_CELL/common, or empty.
  Path common() const;
  std::string name() const;
  // The options that qsub adds to every job: the user's own, and then the site's.
  std::string default_options() const;
  batch::Client client(Seconds timeout) const;
};

}  // namespace fascicle::sge
