#include "gpu/xfibres/results.h"

#include <unistd.h>

#include "gpu/xfibres/picture.h"
#include "gpu/xfibres/report.h"
#include "support/error.h"

namespace fascicle::xfibres {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSidecar = "xfibres.json";
constexpr const char* kPicture = "xfibres.png";

}  // namespace

std::vector<MaskedImage> result_images(const Problem& problem, const Planes& planes, Naming naming) {
  constexpr DisplayRange kFraction{0, 1}, kUnitVector{-1, 1};
  const bool bedpostx = naming == Naming::kBedpostx;
  const Settings& settings = problem.settings;
  const VoxelLayout layout(problem);
  const ResultLayout& sampled = layout.sampled();
  std::vector<MaskedImage> images;
  const auto add = [&](std::string name, int first_plane, std::size_t volumes = 1, DisplayRange range = {}) {
    images.push_back({std::move(name), volumes, from_planes(planes, first_plane), range});
  };

  for (int fibre = 0; fibre < settings.fibres; ++fibre) {
    const int k = fibre + 1;
    const auto plane = [&](VoxelLayout::OfFibre what) { return layout.of_fibre(fibre, what); };
    const std::string_view merged = bedpostx ? "merged_" : "";
    add(fmt::format("{}th{}samples", merged, k), sampled.theta(fibre), sampled.samples());
    add(fmt::format("{}ph{}samples", merged, k), sampled.phi(fibre), sampled.samples());
    add(fmt::format("{}f{}samples", merged, k), sampled.fraction(fibre), sampled.samples(), kFraction);
    add(fmt::format("mean_f{}samples", k), plane(VoxelLayout::kMeanFraction), 1, kFraction);
    add(fmt::format("dyads{}", k), plane(VoxelLayout::kDyad), 3, kUnitVector);
    if (!bedpostx) continue;
    add(fmt::format("mean_th{}samples", k), plane(VoxelLayout::kMeanTheta));
    add(fmt::format("mean_ph{}samples", k), plane(VoxelLayout::kMeanPhi));
    add(fmt::format("dyads{}_dispersion", k), plane(VoxelLayout::kDispersion), 1, kFraction);
    if (fibre == 0) continue;
    add(fmt::format("dyads{}_thr0.05", k), plane(VoxelLayout::kDyadIfPresent), 3, kUnitVector);
    add(fmt::format("dyads{0}_thr0.05_modf{0}", k), plane(VoxelLayout::kDyadScaled), 3, kUnitVector);
  }
  if (bedpostx) add("mean_fsumsamples", layout.fraction_sum(), 1, kFraction);

  const auto add_scalar = [&](std::string_view name, ResultLayout::Quantity what, DisplayRange range = {}) {
    add(fmt::format("mean_{}samples", name), sampled.mean(what), 1, range);
    if (!bedpostx && what < ResultLayout::kS0)
      add(fmt::format("{}samples", name), sampled.samples_of(what), sampled.samples(), range);
  };
  add_scalar("d", ResultLayout::kD);
  add_scalar("S0", ResultLayout::kS0);
  if (settings.model >= 2) add_scalar("d_std", ResultLayout::kDStd);
  if (settings.model == 3) add_scalar("R", ResultLayout::kR);
  if (settings.f0) add_scalar("f0", ResultLayout::kF0, kFraction);
  if (settings.rician) add_scalar("tau", ResultLayout::kTau);
  return images;
}

void add_reports(FileSet& files, const Fit& fit, const Options& options, const Subject& subject,
                 const Problem& problem) {
  files.add_file(kSidecar, sidecar(fit, options, subject));
  files.add_file(kPicture,
                 draw_directions(subject.data.grid, subject.mask, VoxelLayout(problem), fit.planes));
}

void remove_results(const Path& folder, Naming naming) {
  const Problem everything{.settings = {.fibres = kMaxFibres, .model = 3, .rician = true, .f0 = true},
                           .scalar_samples = true};
  const Planes none;
  for (const MaskedImage& image : result_images(everything, none, naming)) remove_image(folder / image.name);
  for (const char* report : {kSidecar, kPicture}) fs::remove(folder / report);
}

void check_writable(const Path& folder, std::string_view remedy) {
  Path existing = fs::absolute(folder);
  for (; !fs::exists(existing); existing = existing.parent_path()) {
    if (fs::is_symlink(existing)) {
      fail("{} is a link to {}, which does not exist; make that folder, or remove the link",
           existing.native(), fs::read_symlink(existing).native());
    }
  }
  if (!fs::is_directory(existing)) fail_system("write to", folder.native(), ENOTDIR);
  if (::access(existing.c_str(), W_OK | X_OK) != 0) fail("cannot write to {}; {}", folder.native(), remedy);
}

}  // namespace fascicle::xfibres
