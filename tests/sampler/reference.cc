#include "tests/sampler/reference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "gpu/xfibres/sampler/model/random.h"

namespace fascicle::xfibres::reference {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double likelihood_energy(const Settings& settings, const std::vector<Gradient>& gradients,
                         std::span<const float> y, const Parameters& p) {
  double squares = 0;
  double rician = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double measured = y[i];
    const double mu = signal(settings.model, p, gradients[i]);
    squares += (measured - mu) * (measured - mu);
    if (!settings.rician) continue;
    rician -= std::log(p.tau * measured) - p.tau * (measured * measured + mu * mu) / 2 +
              ln_bessel(p.tau * measured * mu);
  }
  return settings.rician ? rician : static_cast<double>(y.size()) / 2 * std::log(squares / 2);
}

// All but R's; infinite out of range.
double prior_energy(const Settings& settings, const Parameters& p) {
  bool allowed = p.s0 >= 0 && p.d >= 0 && p.d <= 0.005 && (!settings.rician || p.tau > 0);
  double energy = settings.model == 3 ? 4000 * p.d - 2 * std::log(p.d) : 0;
  if (settings.model > 1) {
    allowed = allowed && p.d_std > 0 && p.d_std <= (settings.model == 3 ? 0.004F : 0.01F);
    energy += std::log(p.d_std);
  }
  if (settings.f0) allowed = allowed && p.f0 > 0;
  if (settings.ard_f0) energy += std::log(p.f0);
  double sum = p.f0;
  for (const Fibre& fibre : p.fibres) {
    allowed = allowed && fibre.f > 0;
    sum += fibre.f;
    if (fibre.theta != 0) energy -= std::log(std::abs(std::sin(fibre.theta) / 2));
    if (settings.ard == Ard::kAll || (settings.ard == Ard::kAllButFirst && &fibre != p.fibres.data())) {
      energy += settings.ard_weight * std::log(fibre.f);
    }
  }
  return allowed && sum <= 1 ? energy : kInfinity;
}

double r_prior_energy(const Settings& settings, const Parameters& p) {
  if (settings.model != 3) return 0;
  const double mean = settings.r_mean;
  if (p.r > (mean > 0.5 ? 1 : 2 * mean) || p.r < 1e-8) return kInfinity;
  if (settings.r_fudge > 0 && p.d > 0.0025) return settings.r_fudge * std::log(p.r);
  return p.r > mean - 2 * settings.r_std ? std::pow((p.r - mean) / settings.r_std, 2) : kInfinity;
}

struct Move {
  double* value;
  int slot;  // of its random numbers
  double step;
  bool angle = false;
  int accepted = 0;
  int rejected = 0;
};

std::vector<Move> moves_of(const Settings& settings, Parameters& p) {
  std::vector<Move> moves;
  if (settings.f0) moves.push_back({&p.f0, ResultLayout::kF0, 0.2});
  if (settings.rician) moves.push_back({&p.tau, ResultLayout::kTau, p.tau / 2});
  moves.push_back({&p.d, ResultLayout::kD, p.d / 10});
  if (settings.model >= 2) moves.push_back({&p.d_std, ResultLayout::kDStd, p.d_std / 10});
  if (settings.model == 3) moves.push_back({&p.r, ResultLayout::kR, p.r / 10});
  moves.push_back({&p.s0, ResultLayout::kS0, p.s0 / 10});
  int slot = ResultLayout::kQuantities;
  for (Fibre& fibre : p.fibres) {
    moves.push_back({&fibre.theta, slot++, 0.2, true});
    moves.push_back({&fibre.phi, slot++, 0.2, true});
    moves.push_back({&fibre.f, slot++, 0.2});
  }
  return moves;
}

void relabel(std::vector<Parameters>& samples) {
  std::vector<double> sums(samples.front().fibres.size());
  for (const Parameters& sample : samples) {
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += sample.fibres[k].f;
  }
  std::vector<std::size_t> order(sums.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return sums[a] > sums[b]; });
  for (Parameters& sample : samples) {
    const std::vector<Fibre> fibres = sample.fibres;
    for (std::size_t k = 0; k < order.size(); ++k) sample.fibres[k] = fibres[order[k]];
  }
}

}  // namespace

std::array<double, 3> Fibre::axis() const {
  return {std::sin(theta) * std::cos(phi), std::sin(theta) * std::sin(phi), std::cos(theta)};
}

double gamma_decay(double x, double d, double d_std) {
  return d_std < 1e-5 ? std::exp(-x * d) : std::pow(1 + x * d_std * d_std / d, -d * d / (d_std * d_std));
}

double ln_bessel(double z) {
  if (z > 30) {
    const double w = 1 / (8 * z);
    return z - std::log(2 * std::numbers::pi * z) / 2 + std::log1p(w * (1 + w * (4.5 + w * 37.5)));
  }
  double sum = 1;
  double term = 1;
  for (int k = 1; term > 1e-12 * sum; ++k) sum += term *= z * z / (4 * k * k);
  return std::log(sum);
}

double signal(int model, const Parameters& p, const Gradient& gradient) {
  const double b = gradient.b;
  const double d_std = model == 1 ? 0 : p.d_std;
  double ball = 1 - p.f0;
  double sum = p.f0;
  for (const Fibre& fibre : p.fibres) {
    const auto axis = fibre.axis();
    const double c = std::inner_product(axis.begin(), axis.end(), gradient.direction.begin(), 0.0);
    sum += fibre.f * (model == 3 ? std::exp(-b * 3 * p.d / (1 + 2 * p.r) * (p.r + (1 - p.r) * c * c))
                                 : gamma_decay(b * c * c, p.d, d_std));
    ball -= fibre.f;
  }
  return p.s0 * (sum + ball * gamma_decay(b, p.d, d_std));
}

std::vector<Gradient> corrected(std::vector<Gradient> gradients, const float* grad_dev) {
  for (Gradient& gradient : gradients) {
    if (gradient.b == 0) continue;
    std::array<float, 3> h = gradient.direction;
    for (int n = 0; n < 9; ++n) h[n % 3] += grad_dev[n] * gradient.direction[n / 3];
    const float length = std::hypot(h[0], h[1], h[2]);
    gradient = {gradient.b * length * length, {h[0] / length, h[1] / length, h[2] / length}};
  }
  return gradients;
}

std::vector<Parameters> run_chain(const Settings& settings, const std::vector<Gradient>& gradients,
                                  std::span<const float> y, std::uint64_t key, const Parameters& start) {
  const VoxelRandom random(settings.seed, key);
  Parameters p = start;
  std::vector<Move> moves = moves_of(settings, p);
  double r_prior = r_prior_energy(settings, p);
  double energy = prior_energy(settings, p) + r_prior + likelihood_energy(settings, gradients, y, p);
  std::vector<Parameters> samples;
  for (int sweep = 1; sweep <= settings.burn_in + settings.jumps; ++sweep) {
    for (Move& move : moves) {
      const Draw draw = random.draw(sweep, Bits{} + static_cast<std::uint32_t>(move.slot));
      const double old_value = *move.value;
      *move.value += draw.normal[0] * (move.angle ? std::min(move.step, 16.0) : move.step);
      const double new_r_prior = move.value == &p.r ? r_prior_energy(settings, p) : r_prior;
      double new_energy = prior_energy(settings, p) + new_r_prior;
      if (new_energy < kInfinity) new_energy += likelihood_energy(settings, gradients, y, p);
      if (std::exp(energy - new_energy) > std::exp(-draw.exponential[0])) {
        energy = new_energy;
        r_prior = new_r_prior;
        ++move.accepted;
      } else {
        *move.value = old_value;
        ++move.rejected;
      }
      if (sweep % settings.update_proposal_every != 0) continue;
      move.step = std::min(1e10, move.step * std::sqrt((move.accepted + 1.0) / (move.rejected + 1.0)));
      move.accepted = move.rejected = 0;
    }
    if (sweep > settings.burn_in && (sweep - settings.burn_in) % settings.sample_every == 0)
      samples.push_back(p);
  }
  relabel(samples);
  return samples;
}

}  // namespace fascicle::xfibres::reference
