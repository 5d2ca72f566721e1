// The commands that fit a subject, at once or in parts.
#include "gpu/xfibres/commands.h"

#include "gpu/xfibres/fitter.h"
#include "gpu/xfibres/output_folder.h"
#include "gpu/xfibres/parts.h"
#include "gpu/xfibres/report.h"
#include "support/error.h"

namespace fascicle::xfibres {
namespace {

Options parse_with_number(const Strings& words, const std::string& flag, int& number) {
  Options options = parse_options(words, {{{flag}, Flag::kValue, set_integer(number, 1, kMaxParts)}});
  if (number == 0) fail_usage("{} is missing; see wf-xfibres --help", flag);
  return options;
}

}  // namespace

void run_command(const Strings& words) {
  const Options options = parse_options(words);
  const Subject subject = open_subject(options.inputs);
  const Problem problem = subject.problem(options.settings);
  const OutputFolder output(options, subject);
  output.refuse_if_finished();
  print_warnings(subject);
  require_memory(measured_planes(problem) + fitted_planes(problem), subject.mask.size());

  std::future<Fitter> starting = start_fitter(problem, options);
  const Copies copies(subject, options.inputs);
  Measurements measurements = read_measurements(subject, options.threads);
  Fitter fitter = starting.get();
  // Earlier results go only now that the input has proved sound.
  output.clear_results();
  output.remove_parts();
  const Fit fit = fitter.fit(measurements, subject.mask);
  measurements = {};
  output.write_results(fit, copies);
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
  require_memory(measured_planes(subject.problem(options.settings)), subject.mask.size());

  const Measurements measurements = read_measurements(subject, options.threads);
  output.clear_results();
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
  const std::string what = fmt::format("{}, part {} of {}", output.path().native(), part, parts.count());
  if (parts.is_fitted(part)) return fmt::print("{}: already fitted\n", what);
  const Block voxels = parts.voxels(part);
  const Problem problem = subject.problem(options.settings);
  require_memory(measured_planes(problem) + fitted_planes(problem), voxels.count);

  std::future<Fitter> starting = start_fitter(problem, options);
  const Measurements measurements = parts.read_measurements(part);
  const Fit fit =
      starting.get().fit(measurements, std::span(subject.mask).subspan(voxels.first, voxels.count));
  parts.write_fit(part, fit);
  print_outcome(what, fit, options, subject);
}

void merge_command(const Strings& words) {
  const Options options = parse_options(words);
  const Subject subject = open_subject(options.inputs);
  const OutputFolder output(options, subject);
  if (output.finished()) {
    fmt::print("{}: already finished\n", output.path().native());
  } else {
    require_memory(fitted_planes(subject.problem(options.settings)), subject.mask.size());
    const Fit fit = Parts(output.parts_path(), options, subject).join_fits();
    const Copies copies(subject, options.inputs);
    output.clear_results();
    output.write_results(fit, copies);
    print_outcome(output.path().native(), fit, options, subject);
  }
  output.remove_parts();
}

}  // namespace fascicle::xfibres
