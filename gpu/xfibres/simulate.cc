// `wf-xfibres simulate`: a phantom, written as an ordinary subject.
#include <limits>

#include "gpu/xfibres/commands.h"
#include "gpu/xfibres/flags.h"
#include "gpu/xfibres/gradients.h"
#include "gpu/xfibres/image/writer.h"
#include "gpu/xfibres/phantom.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle::xfibres {
namespace {

Flag::Setter set_size(std::array<std::int64_t, 3>& size) {
  return [&size](std::string_view flag, std::string_view value) {
    const std::vector<std::string_view> extents = split(value, 'x');
    if (extents.size() != 3) fail_usage("{} must be like 145x174x145, not '{}'", flag, value);
    for (int axis = 0; axis < 3; ++axis)
      size[axis] = integer_between(flag, extents[axis], 1, kMaxNifti1Extent);
  };
}

void settle_voxels(PhantomRecipe& recipe) {
  const std::size_t grid = recipe.size[0] * recipe.size[1] * recipe.size[2];
  if (grid > kMaxGridVoxels) fail_usage("--size gives {} voxels, and the limit is {}", grid, kMaxGridVoxels);
  if (recipe.voxels > grid)
    fail_usage("{} voxels do not fit a grid of {}; give a larger --size", recipe.voxels, grid);
  if (recipe.voxels == 0) recipe.voxels = (2 * grid + 4) / 5;
}

// `value` is called with a place in the mask and a volume.
template <typename Value>
MaskedImage computed_image(std::string name, std::size_t volumes, Value value) {
  return {std::move(name), volumes, [value](std::size_t volume, std::size_t first, std::span<float> values) {
            for (std::size_t i = 0; i < values.size(); ++i) values[i] = value(first + i, volume);
          }};
}

template <std::size_t kVolumes>
MaskedImage tissue_image(std::string name, const Phantom& phantom,
                         std::array<float, kVolumes> Tissue::*field) {
  return computed_image(std::move(name), kVolumes, [&phantom, field](std::size_t voxel, std::size_t volume) {
    return (phantom.tissue(voxel).*field)[volume];
  });
}

template <typename Number>
std::string table_row(const Phantom& phantom, Number number) {
  Strings words;
  for (const Gradient& gradient : phantom.gradients()) words.push_back(fmt::format("{}", number(gradient)));
  return join(words, " ") + "\n";
}

void write_phantom(const Phantom& phantom, const Path& folder, bool grad_dev) {
  std::vector<MaskedImage> images = {
      computed_image(
          "data", phantom.gradients().size(),
          [&](std::size_t voxel, std::size_t volume) { return phantom.measurement(voxel, volume); }),
      computed_image("nodif_brain_mask", 1, [](std::size_t, std::size_t) { return 1.0F; }),
      tissue_image(kTruthFractions, phantom, &Tissue::fractions),
      tissue_image(kTruthDirections, phantom, &Tissue::directions),
      tissue_image(kTruthDiffusivity, phantom, &Tissue::diffusivity),
  };
  if (grad_dev) images.push_back(tissue_image("grad_dev", phantom, &Tissue::grad_dev));
  std::string bvecs;
  for (int axis = 0; axis < 3; ++axis) {
    bvecs += table_row(phantom, [&](const Gradient& gradient) { return gradient.direction[axis]; });
  }

  make_folders(folder);
  remove_temporaries(folder);
  FileSet files(folder);
  files.add_images(images, phantom.grid(), phantom.mask(), ImageFormat{}, usable_cores());
  files.add_file("bvecs", bvecs);
  files.add_file("bvals", table_row(phantom, [](const Gradient& gradient) { return gradient.b; }));
  if (!grad_dev) std::filesystem::remove(folder / "grad_dev.nii.gz");
  files.commit();
}

}  // namespace

void simulate_command(const Strings& words) {
  PhantomRecipe recipe;
  bool force = false;
  const Path folder = parse_flags(
      words,
      {
          {{"--size"}, Flag::kValue, set_size(recipe.size)},
          {{"--voxels"}, Flag::kValue, set_integer(recipe.voxels, 1, kMaxGridVoxels)},
          {{"--volumes"}, Flag::kValue, set_integer(recipe.volumes, kMinVolumes, kMaxVolumes)},
          {{"--snr"}, Flag::kValue, set_real(recipe.snr, 1, 1e6)},
          {{"--seed"}, Flag::kValue, set_integer(recipe.seed, 0, std::numeric_limits<std::int64_t>::max())},
          {{"--grad-dev"}, Flag::kSwitch, set_true(recipe.grad_dev)},
          {{"--force"}, Flag::kSwitch, set_true(force)},
      });
  settle_voxels(recipe);
  if (!force && std::filesystem::exists(folder) && !std::filesystem::is_empty(folder)) {
    fail("{} is not empty; name a new folder, or add --force to replace the subject in it", folder.native());
  }
  const Phantom phantom(recipe);
  write_phantom(phantom, folder, recipe.grad_dev);
  fmt::print("{}: a phantom of {} in a grid of {}, with {} volumes and an SNR of {:g}\n", folder.native(),
             counted(recipe.voxels, "voxel"), phantom.grid().size_text(), recipe.volumes, recipe.snr);
}

}  // namespace fascicle::xfibres
