// What the command line of a fit asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gpu/xfibres/flags.h"
#include "gpu/xfibres/sampler/sampler.h"

namespace fascicle::xfibres {

// Images may be named without extension.
struct InputNames {
  Path data;
  Path mask;
  Path bvals;
  Path bvecs;
  Path grad_dev;  // empty without the correction
  Path nodif;     // may be empty, and need not exist
};

struct Options {
  Path subject;  // empty for xfibres
  InputNames inputs;
  Path out;
  Settings settings;
  std::optional<Device> device;  // nothing for `auto`
  int threads;                   // never more than the allocation
  bool force = false;
};

// For the commands of wf-xfibres. `own_flags` are those of one command alone.
Options parse_options(const Strings& words, std::vector<Flag> own_flags = {});

// For xfibres, with its defaults. `out` is --logdir, and `force` is --forcedir.
Options parse_xfibres_options(const Strings& words);

// SUBJECT.bedpostX, beside the subject's folder however that is spelled.
Path default_output_folder(Path subject);

// Every setting, as xfibres's flags.
std::string as_flags(const Settings& settings);

}  // namespace fascicle::xfibres
