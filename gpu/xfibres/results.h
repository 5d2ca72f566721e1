// The files that hold a fit, under FSL's names.
#pragma once

#include <vector>

#include "gpu/xfibres/fitter.h"
#include "gpu/xfibres/image/writer.h"

namespace fascicle::xfibres {

// bedpostx's folder, or xfibres's log directory, whose images need Problem::scalar_samples.
enum class Naming { kBedpostx, kXfibres };

// `planes` are a Fit's.
std::vector<MaskedImage> result_images(const Problem& problem, const Planes& planes, Naming naming);

// Adds the sidecar and the picture.
void add_reports(FileSet& files, const Fit& fit, const Options& options, const Subject& subject,
                 const Problem& problem);

// Removes each file of the two kinds above that some choice of flags and format gives. Others stay.
void remove_results(const Path& folder, Naming naming);

// Fails unless the folder could be made and filled. `remedy` ends the message if permission is lacking.
void check_writable(const Path& folder, std::string_view remedy);

}  // namespace fascicle::xfibres
