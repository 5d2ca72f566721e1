// What is said about a fit, to people and to programs.
#pragma once

#include <string>
#include <string_view>

#include "gpu/xfibres/fitter.h"

namespace fascicle::xfibres {

// Both print to stdout: FSL's monitors and Nipype take any text on stderr for failure.
void print_warnings(const Subject& subject);
// One line that starts with `what`.
void print_outcome(std::string_view what, const Fit& fit, const Options& options, const Subject& subject);

// JSON with all that is needed to repeat the fit.
std::string sidecar(const Fit& fit, const Options& options, const Subject& subject);

}  // namespace fascicle::xfibres
