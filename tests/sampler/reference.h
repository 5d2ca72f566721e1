// The model and its chain, plainly and in double precision: what the tuned paths must compute.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "gpu/xfibres/sampler/sampler.h"

namespace fascicle::xfibres::reference {

struct Fibre {
  double theta, phi, f;
  std::array<double, 3> axis() const;
};

struct Parameters {
  double d = 0, d_std = 0, r = 0, f0 = 0, s0 = 0, tau = 0;
  std::vector<Fibre> fibres;
};

double gamma_decay(double x, double d, double d_std);
double ln_bessel(double z);  // ln I0(z)
double signal(int model, const Parameters& p, const Gradient& gradient);

// The table that a voxel with these nine values of grad_dev feels.
std::vector<Gradient> corrected(std::vector<Gradient> gradients, const float* grad_dev);

// The samples of a chain that draws the same random numbers as the tuned paths, with fibres relabelled.
std::vector<Parameters> run_chain(const Settings& settings, const std::vector<Gradient>& gradients,
                                  std::span<const float> y, std::uint64_t key, const Parameters& start);

}  // namespace fascicle::xfibres::reference
