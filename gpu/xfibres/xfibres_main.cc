// `xfibres`: FSL's command line and log directory, for its slice scripts and for Nipype.
#include <algorithm>
#include <csignal>

#include "gpu/xfibres/report.h"
#include "gpu/xfibres/results.h"
#include "support/error.h"
#include "support/version.h"

namespace fascicle::xfibres {
namespace {

constexpr std::string_view kHelp =
    R"(Fits crossing fibres to diffusion MRI. This is Fascicle's stand-in for FSL's xfibres.

  xfibres --data=IMAGE --mask=IMAGE --bvals=FILE --bvecs=FILE [flags]
  xfibres -k IMAGE -m IMAGE -b FILE -r FILE [flags]

Flags, with their defaults:
  --logdir=DIR       where to write (logdir); '+' is added to a name that is taken
  --forcedir         write into DIR even if it exists
  --nf=N             fibres in a voxel, 1 to 5 (1)
  --model=N          1 sticks, 2 sticks with a range of diffusivities, 3 zeppelins (1)
  --fudge=X          weight of the prior that removes unsupported fibres (1)
  --bi=N             jumps of burn-in (1000)
  --nj=N             jumps after the burn-in (1250)
  --se=N             keep a sample every N jumps (25)
  --gradnonlin=IMAGE correct for gradient non-linearity
  --seed=N --upe=N --rician --f0 --ardf0 --noard --allard --Rmean=X --Rstd=X
  --nospat --nonlinear --cnonlinear
and beyond FSL's:
  --device=WORD      auto, cpu or gpu (cpu)
  --threads=N        use at most N cores (all that are allocated)
)";

// Of processes that race for one name, each gets a folder of its own.
Path make_log_directory(Path folder, bool reuse) {
  if (reuse) {
    make_folders(folder);
    remove_results(folder, Naming::kXfibres);
    return folder;
  }
  if (!folder.has_filename()) folder = folder.parent_path();
  make_folders(folder.parent_path());
  while (std::filesystem::exists(folder) || !std::filesystem::create_directory(folder)) folder += "+";
  return folder;
}

void fit_into_log_directory(const Strings& words) {
  const Options options = parse_xfibres_options(words);
  const Subject subject = open_subject(options.inputs);
  Problem problem = subject.problem(options.settings);
  problem.scalar_samples = true;
  const ImageFormat format = output_format(subject.data.grid);
  if (options.force) check_writable(options.out, "choose another place with --logdir");
  print_warnings(subject);
  require_memory(measured_planes(problem) + fitted_planes(problem), subject.mask.size());

  std::future<Fitter> starting = start_fitter(problem, options);
  const Measurements measurements = read_measurements(subject, options.threads);
  Fitter fitter = starting.get();
  const Path folder = make_log_directory(options.out, options.force);
  const Fit fit = fitter.fit(measurements, subject.mask);

  FileSet files(folder);
  files.add_file("logfile", fmt::format("xfibres {}\n", join(words, " ")));
  add_reports(files, fit, options, subject, problem);
  files.add_images(result_images(problem, fit.planes, Naming::kXfibres), subject.data.grid, subject.mask,
                   format, options.threads);
  files.commit();
  print_outcome(folder.native(), fit, options, subject);
}

int run_main(const Strings& words) {
  if (words.empty() || std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0) {
    fmt::print("{}", kHelp);
    return kExitUsage;  // as FSL's does
  }
  if (words.front() == "--version") {
    fmt::print("xfibres (Fascicle) {}\n", version());
  } else {
    fit_into_log_directory(words);
  }
  return 0;
}

}  // namespace
}  // namespace fascicle::xfibres

int main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // so that a limit on file size is an error like a full disk
  return fascicle::report_errors("xfibres", [&] {
    return fascicle::xfibres::run_main({argv + 1, argv + argc});
  });
}
