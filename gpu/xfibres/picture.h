// A quick look at a fit.
#pragma once

#include <string>

#include "gpu/xfibres/image/header.h"
#include "gpu/xfibres/image/planes.h"
#include "gpu/xfibres/summary.h"

namespace fascicle::xfibres {

// A PNG with a row each of axial, coronal and sagittal slices through the mask. Red is left-right, green
// front-back and blue up-down, and each fibre counts by its fraction. `planes` are a Fit's.
std::string draw_directions(const Grid& grid, const Mask& mask, const VoxelLayout& layout,
                            const Planes& planes);

}  // namespace fascicle::xfibres
