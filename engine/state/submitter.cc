#include "engine/state/submitter.h"

#include <sys/stat.h>
#include <unistd.h>

namespace fascicle {

Submitter Submitter::of_this_process() {
  const mode_t mask = ::umask(077);
  ::umask(mask);
  return {current_environment(), static_cast<int>(mask), ::getegid()};
}

}  // namespace fascicle
