#include "gpu/xfibres/phantom.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fascicle::xfibres {
namespace {

using Vector = std::array<float, 3>;

constexpr float kPi = std::numbers::pi_v<float>;
constexpr float kMeanS0 = 3000;

float dot(const Vector& a, const float* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

// 1.25 mm voxels about the origin. x runs to the left, so the bvecs are in plain voxel axes.
Grid make_grid(const std::array<std::int64_t, 3>& size) {
  constexpr double kSpacing = 1.25;
  constexpr int kMillimetresAndSeconds = 10, kScannerSpace = 1;
  Grid grid{
      size,     {-1, kSpacing, kSpacing, kSpacing, 1}, kMillimetresAndSeconds, kScannerSpace, kScannerSpace,
      {0, 1, 0}};
  for (int axis = 0; axis < 3; ++axis) {
    const double step = axis == 0 ? -kSpacing : kSpacing;
    grid.sform[axis][axis] = step;
    grid.sform[axis][3] = grid.offset[axis] = -step * static_cast<double>(size[axis] - 1) / 2;
  }
  return grid;
}

// From -1 to 1 across the grid.
Vector position(const Grid& grid, std::size_t index) {
  Vector place;
  for (int axis = 0; axis < 3; ++axis) {
    place[axis] =
        static_cast<float>(2 * (index % grid.size[axis]) + 1) / static_cast<float>(grid.size[axis]) - 1;
    index /= grid.size[axis];
  }
  return place;
}

struct Ellipsoid {
  Mask mask;
  float radius;  // in the units of position()
};

Ellipsoid central_voxels(const Grid& grid, std::size_t count) {
  std::vector<std::pair<float, std::uint32_t>> by_distance(grid.voxels());
  for (std::uint32_t index = 0; index < by_distance.size(); ++index) {
    const Vector place = position(grid, index);
    by_distance[index] = {dot(place, place.data()), index};
  }
  std::ranges::nth_element(by_distance, by_distance.begin() + static_cast<std::ptrdiff_t>(count) - 1);
  Ellipsoid ellipsoid{Mask(count), std::max(0.01F, std::sqrt(by_distance[count - 1].first))};
  for (std::size_t i = 0; i < count; ++i) ellipsoid.mask[i] = by_distance[i].second;
  std::ranges::sort(ellipsoid.mask);
  return ellipsoid;
}

// Like the Human Connectome Project's: b=0 in every 16th volume, and between them b = 1000, 2000 and 3000 in
// turn. The directions follow one golden-angle spiral over a hemisphere, so each shell covers it evenly.
std::vector<Gradient> make_scheme(int volumes) {
  constexpr int kUnweightedEvery = 16, kShells = 3;
  const float golden_angle = kPi * (3 - std::sqrt(5.0F));
  const int weighted = volumes - (volumes + kUnweightedEvery - 1) / kUnweightedEvery;
  std::vector<Gradient> gradients(volumes);
  for (int volume = 0, n = 0; volume < volumes; ++volume) {
    if (volume % kUnweightedEvery == 0) continue;
    const int shell = n % kShells, turn = n / kShells;
    const float z = (static_cast<float>(n++) + 0.5F) / static_cast<float>(weighted),
                across = std::sqrt(1 - z * z);
    const float azimuth =
        golden_angle * static_cast<float>(turn) + 2 * kPi * static_cast<float>(shell) / kShells;
    gradients[volume] = {1000.0F * static_cast<float>(shell + 1),
                         {across * std::cos(azimuth), across * std::sin(azimuth), z}};
  }
  return gradients;
}

// `place` lies in the unit ball.
Tissue make_tissue(const Vector& place, bool grad_dev) {
  const auto [x, y, z] = place;
  struct Bundle {
    float distance;  // from its middle, in half widths
    float weight;
    Vector course;
  };
  const std::array<Bundle, kPhantomFibres> bundles{{
      {(y - 0.15F * std::sin(kPi * x)) / 0.40F, 1.0F, {1, 0.15F * kPi * std::cos(kPi * x), 0}},
      {(x - 0.3F * z * z + 0.1F) / 0.35F, 0.8F, {0.6F * z, 0.3F, 1}},
      {(z + 0.3F * y) / 0.30F, 0.65F, {-0.2F, 1, -0.3F}},
  }};
  Tissue tissue{kMeanS0 * (1 + 0.2F * x * y + 0.1F * z), {0.0012F + 0.0002F * y, 0.0005F + 0.0001F * z}};
  int fibres = 0;
  for (const Bundle& bundle : bundles) {
    if (std::abs(bundle.distance) >= 1) continue;
    const float length = std::sqrt(dot(bundle.course, bundle.course.data()));
    for (int axis = 0; axis < 3; ++axis) tissue.directions[3 * fibres + axis] = bundle.course[axis] / length;
    tissue.fractions[fibres++] = bundle.weight;
  }
  if (fibres > 0) {
    const float total = 0.4F + 0.1F * static_cast<float>(fibres) + 0.08F * x;
    const float scale = total / std::accumulate(tissue.fractions.begin(), tissue.fractions.end(), 0.0F);
    for (float& fraction : tissue.fractions) fraction *= scale;
  }
  if (grad_dev) {
    // Asymmetric, so that a transposed matrix would show.
    tissue.grad_dev = {0.08F * x, 0.06F * y, -0.04F * z, -0.05F * y, 0.07F * z,
                       0.03F * x, 0.05F * z, -0.06F * x, 0.08F * y};
  }
  return tissue;
}

// The finaliser of SplitMix64.
std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

float noiseless_signal(const Tissue& tissue, const Gradient& gradient) {
  // The gradient that the voxel feels; its length scales b.
  Vector felt = gradient.direction;
  for (int n = 0; n < 9; ++n) felt[n % 3] += tissue.grad_dev[n] * gradient.direction[n / 3];
  const auto [mean, deviation] = tissue.diffusivity;
  const float scale = deviation * deviation / mean, shape = mean / scale;
  const auto attenuation = [&](float squared) { return std::pow(1 + gradient.b * squared * scale, -shape); };
  float ball = 1, signal = 0;
  for (int fibre = 0; fibre < kPhantomFibres && tissue.fractions[fibre] > 0; ++fibre) {
    const float along = dot(felt, &tissue.directions[3 * fibre]);
    signal += tissue.fractions[fibre] * attenuation(along * along);
    ball -= tissue.fractions[fibre];
  }
  return tissue.s0 * (signal + ball * attenuation(dot(felt, felt.data())));
}

}  // namespace

Phantom::Phantom(const PhantomRecipe& recipe)
    : recipe_(recipe), grid_(make_grid(recipe.size)), gradients_(make_scheme(recipe.volumes)) {
  Ellipsoid ellipsoid = central_voxels(grid_, recipe.voxels);
  mask_ = std::move(ellipsoid.mask);
  tissues_.reserve(mask_.size());
  for (const std::uint32_t index : mask_) {
    Vector place = position(grid_, index);
    for (float& coordinate : place) coordinate /= ellipsoid.radius;
    tissues_.push_back(make_tissue(place, recipe.grad_dev));
  }
}

float Phantom::measurement(std::size_t voxel, std::size_t volume) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const std::uint64_t bits =
      scramble(scramble(recipe_.seed) + (voxel * kMaxVolumes + volume + 1) * kGoldenRatio);
  const float first = static_cast<float>((bits >> 40) + 1) * 0x1p-24F;  // in (0, 1]
  const float second = static_cast<float>(bits & 0xffffff) * 0x1p-24F;
  // Complex Gaussian noise, by Box and Muller's method.
  const float noise = kMeanS0 / recipe_.snr * std::sqrt(-2 * std::log(first));
  const float real =
      noiseless_signal(tissues_[voxel], gradients_[volume]) + noise * std::cos(2 * kPi * second);
  const float imaginary = noise * std::sin(2 * kPi * second);
  return std::sqrt(real * real + imaginary * imaginary);
}

}  // namespace fascicle::xfibres
