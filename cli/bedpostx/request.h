// From the command line of FSL's bedpostx or bedpostx_gpu to the parameters of our template.
#pragma once

#include "support/environment.h"
#include "support/text.h"

namespace fascicle::bedpostx {

struct Request {
  Path subject;  // absolute
  Variables parameters;

  Path output() const { return subject.native() + ".bedpostX"; }
};

// Words that are not known here are left to wf-xfibres, which checks them before anything is queued.
Request parse_request(const Strings& words, bool needs_gpu);

}  // namespace fascicle::bedpostx
