// The commands that fit a subject, at once or in parts.
#include "gpu/xfibres/commands.h"

#include <future>

#include "gpu/xfibres/fitter.h"
#include "gpu/xfibres/output_folder.h"
#include "gpu/xfibres/parts.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle::xfibres {
namespace {

void print_warnings(const Subject& subject) {
  for (const std::string& warning : subject.warnings) fmt::print("warning: {}\n", warning);
  std::fflush(stdout);
}

void print_outcome(std::string_view what, const Fit& fit, const Options& options, const Subject& subject) {
  const Settings& settings = options.settings;
  fmt::print("{}: fitted {} of {} volumes (model {}, {}, {}{}{}{}) on {}; {} unusable\n", what,
             counted(fit.planes.voxels(), "voxel"), subject.data.volumes, settings.model,
             counted(settings.fibres, "fibre"), counted(settings.samples(), "sample"),
             settings.rician ? ", Rician noise" : "", settings.f0 ? ", f0" : "",
             subject.grad_dev ? ", grad_dev" : "", fit.processors, fit.unusable);
}

std::size_t measured_planes(const Subject& subject) {
  return subject.data.volumes + (subject.grad_dev ? kGradDevVolumes : 0);
}

std::size_t fitted_planes(const Options& options, const Subject& subject) {
  return VoxelLayout(subject.problem(options.settings)).floats();
}

// Better than being killed without a word, hours into the fit.
void require_memory(std::size_t planes, std::size_t voxels) {
  const auto needed = static_cast<Bytes>(planes * voxels * sizeof(float));
  if (needed > usable_memory()) {
    fail("{} need {} of memory, and there is {}; ask for more, or keep fewer samples (-j, -s)",
         counted(voxels, "voxel"), format_memory(needed), format_memory(usable_memory()));
  }
}

std::future<Fitter> start_fitter(const Options& options, const Subject& subject) {
  return std::async(std::launch::async, [&] {
    return Fitter(subject.problem(options.settings), options.device, options.threads);
  });
}

Options parse_with_number(const Strings& words, const std::string& flag, int& number) {
  Options options = parse_options(words, {{{flag}, Flag::kValue, set_integer(number, 1, kMaxParts)}});
  if (number == 0) fail_usage("{} is missing; see wf-xfibres --help", flag);
  return options;
}

}  // namespace

void run_command(const Strings& words) {
  const Options options = parse_options(words);
  const Subject subject = open_subject(options.inputs);
  const OutputFolder output(options, subject);
  output.refuse_if_finished();
  print_warnings(subject);
  require_memory(measured_planes(subject) + fitted_planes(options, subject), subject.mask.size());

  std::future<Fitter> starting = start_fitter(options, subject);
  const Copies copies(subject, options.inputs);
  Measurements measurements = read_measurements(subject, options.threads);
  Fitter fitter = starting.get();
  // Earlier results go only now that the input has proved sound.
  output.clear_results();
  output.remove_parts();
  const Fit fit = fitter.fit(measurements, subject.mask);
  measurements = {};
  output.write_results(fit.planes, copies);
  print_outcome(output.path().native(), fit, options, subject);
}

void check_command(const Strings& words) {
  const Options options = parse_options(words);
  const Subject subject = open_subject(options.inputs, /*check_lengths=*/true);
  const OutputFolder output(options, subject);
  print_warnings(subject);
}

void split_command(const Strings& words) {
  int count = 0;
  const Options options = parse_with_number(words, "--parts", count);
  const Subject subject = open_subject(options.inputs);
  const OutputFolder output(options, subject);
  output.refuse_if_finished();
  print_warnings(subject);
  require_memory(measured_planes(subject), subject.mask.size());

  const Measurements measurements = read_measurements(subject, options.threads);
  output.clear_results();
  output.remove_parts();
  Parts::split(output.parts_path(), options, subject, measurements, count);
  fmt::print("{}: split {} into {}\n", output.path().native(), counted(std::ssize(subject.mask), "voxel"),
             counted(count, "part"));
}

// `split` removes the marker, so for `fit` and `merge` a marker means that their work is done, --force or
// not.

void fit_command(const Strings& words) {
  int part = 0;
  const Options options = parse_with_number(words, "--part", part);
  const Subject subject = open_subject(options.inputs);
  const OutputFolder output(options, subject);
  if (output.finished()) return fmt::print("{}: already finished\n", output.path().native());
  const Parts parts(output.parts_path(), options, subject);
  if (part > parts.count()) fail("there is no part {}: the subject was split into {}", part, parts.count());
  const Block voxels = parts.voxels(part);
  require_memory(measured_planes(subject) + fitted_planes(options, subject), voxels.count);

  std::future<Fitter> starting = start_fitter(options, subject);
  const Measurements measurements = parts.read_measurements(part);
  const Fit fit =
      starting.get().fit(measurements, std::span(subject.mask).subspan(voxels.first, voxels.count));
  parts.write_fit(part, fit);
  print_outcome(fmt::format("{}, part {} of {}", output.path().native(), part, parts.count()), fit, options,
                subject);
}

void merge_command(const Strings& words) {
  const Options options = parse_options(words);
  const Subject subject = open_subject(options.inputs);
  const OutputFolder output(options, subject);
  if (output.finished()) {
    fmt::print("{}: already finished\n", output.path().native());
  } else {
    require_memory(fitted_planes(options, subject), subject.mask.size());
    const Fit fit = Parts(output.parts_path(), options, subject).join_fits();
    const Copies copies(subject, options.inputs);
    output.clear_results();
    output.write_results(fit.planes, copies);
    print_outcome(output.path().native(), fit, options, subject);
  }
  output.remove_parts();
}

}  // namespace fascicle::xfibres
