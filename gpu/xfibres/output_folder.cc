#include "gpu/xfibres/output_folder.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "gpu/xfibres/gradients.h"
#include "gpu/xfibres/image/reader.h"
#include "gpu/xfibres/summary.h"
#include "support/error.h"

namespace fascicle::xfibres {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMarker = "xfms/eye.mat";
constexpr const char* kMaskCopy = "nodif_brain_mask";
constexpr const char* kNodifCopy = "nodif_brain";

std::vector<MaskedImage> result_images(const Problem& problem, const Planes& planes) {
  constexpr DisplayRange kFraction{0, 1}, kUnitVector{-1, 1};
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
    add(fmt::format("merged_th{}samples", k), sampled.theta(fibre), sampled.samples());
    add(fmt::format("merged_ph{}samples", k), sampled.phi(fibre), sampled.samples());
    add(fmt::format("merged_f{}samples", k), sampled.fraction(fibre), sampled.samples(), kFraction);
    add(fmt::format("mean_th{}samples", k), plane(VoxelLayout::kMeanTheta));
    add(fmt::format("mean_ph{}samples", k), plane(VoxelLayout::kMeanPhi));
    add(fmt::format("mean_f{}samples", k), plane(VoxelLayout::kMeanFraction), 1, kFraction);
    add(fmt::format("dyads{}", k), plane(VoxelLayout::kDyad), 3, kUnitVector);
    add(fmt::format("dyads{}_dispersion", k), plane(VoxelLayout::kDispersion), 1, kFraction);
    if (fibre == 0) continue;
    add(fmt::format("dyads{}_thr0.05", k), plane(VoxelLayout::kDyadIfPresent), 3, kUnitVector);
    add(fmt::format("dyads{0}_thr0.05_modf{0}", k), plane(VoxelLayout::kDyadScaled), 3, kUnitVector);
  }
  add("mean_fsumsamples", layout.fraction_sum(), 1, kFraction);
  add("mean_dsamples", sampled.mean(ResultLayout::kD));
  add("mean_S0samples", sampled.mean(ResultLayout::kS0));
  if (settings.model >= 2) add("mean_d_stdsamples", sampled.mean(ResultLayout::kDStd));
  if (settings.model == 3) add("mean_Rsamples", sampled.mean(ResultLayout::kR));
  if (settings.f0) add("mean_f0samples", sampled.mean(ResultLayout::kF0), 1, kFraction);
  if (settings.rician) add("mean_tausamples", sampled.mean(ResultLayout::kTau));
  return images;
}

// Every file that some choice of flags and format gives. Whatever else a user keeps in the folder stays.
std::set<std::string> possible_results() {
  const Problem everything{.settings = {.fibres = kMaxFibres, .model = 3, .rician = true, .f0 = true}};
  const Planes none;
  Strings images = {kMaskCopy, kNodifCopy};
  for (const MaskedImage& image : result_images(everything, none)) images.push_back(image.name);
  std::set<std::string> names = {"bvals", "bvecs"};
  for (const std::string& image : images) {
    for (const char* extension : {".nii", ".nii.gz", ".hdr", ".hdr.gz", ".img", ".img.gz"}) {
      names.insert(image + extension);
    }
  }
  return names;
}

bool lies_within(const Path& path, const Path& folder) {
  const Path way =
      fs::weakly_canonical(fs::absolute(path)).lexically_relative(fs::weakly_canonical(fs::absolute(folder)));
  return *way.begin() != "..";
}

void check_writable(const Path& folder) {
  Path existing = fs::absolute(folder);
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing)) fail_system("write to", folder.native(), ENOTDIR);
  if (::access(existing.c_str(), W_OK | X_OK) != 0) {
    fail("cannot write to {}; choose another place with --out", folder.native());
  }
}

}  // namespace

Copies::Copies(const Subject& subject, const InputNames& names)
    : bvals(read_file(names.bvals, kMaxTableBytes)),
      bvecs(read_file(names.bvecs, kMaxTableBytes)),
      mask(read_masked(subject.mask_image, subject.mask, 1)),
      nodif(subject.nodif ? read_masked(*subject.nodif, subject.mask, 1) : Planes()) {}

OutputFolder::OutputFolder(const Options& options, const Subject& subject)
    : options_(options), subject_(subject), format_(output_format()) {
  if (lies_within(path(), options.subject)) {
    fail("the output folder {} is within the input folder, which is never changed; choose another --out",
         path().native());
  }
  for (const Path& input : {subject.mask_image.path, options.inputs.bvals, options.inputs.bvecs}) {
    if (lies_within(input, path()) && fs::equivalent(fs::canonical(input).parent_path(), path())) {
      fail(
          "the input {} lies in the output folder, where it could be replaced; move it, or choose another "
          "--out",
          input.native());
    }
  }
  check_writable(path());
  if (!format_.nifti2 && std::ranges::max(subject.data.grid.size) > kMaxNifti1Extent) {
    fail("NIfTI-1 cannot hold a grid of {}; set FSLOUTPUTTYPE=NIFTI2_GZ", subject.data.grid.size_text());
  }
}

bool OutputFolder::finished() const { return fs::exists(path() / kMarker); }

void OutputFolder::refuse_if_finished() const {
  if (finished() && !options_.force) {
    fail("{} is already finished ({} exists); add --force to fit it again", path().native(), kMarker);
  }
}

void OutputFolder::clear_results() const {
  const Path marker = path() / kMarker;
  make_folders(marker.parent_path());
  fs::remove(marker);
  for (const std::string& name : possible_results()) fs::remove(path() / name);
  remove_temporaries(path());
  remove_temporaries(marker.parent_path());
}

void OutputFolder::remove_parts() const { fs::remove_all(parts_path()); }

void OutputFolder::write_results(const Planes& planes, const Copies& copies) const {
  std::vector<MaskedImage> images = result_images(subject_.problem(options_.settings), planes);
  images.push_back({kMaskCopy, 1, from_planes(copies.mask)});
  if (subject_.nodif) images.push_back({kNodifCopy, copies.nodif.count(), from_planes(copies.nodif)});
  FileSet files(path());
  files.add_images(images, subject_.data.grid, subject_.mask, format_, options_.threads);
  files.add_file("bvals", copies.bvals);
  files.add_file("bvecs", copies.bvecs);
  files.add_file(kMarker, "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n");
  files.commit();
}

}  // namespace fascicle::xfibres
