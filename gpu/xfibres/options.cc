#include "gpu/xfibres/options.h"

#include <algorithm>
#include <limits>

#include "gpu/runtime/processors.h"
#include "gpu/xfibres/image/header.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle::xfibres {
namespace {

constexpr int kMaxSweeps = 100'000'000;

// Switches whose meaning depends on other flags.
struct Switches {
  bool no_ard = false;
  bool all_ard = false;
  bool nonlinear = false;
  bool grad_dev = false;
};

void ignore(std::string_view, std::string_view) {}

std::vector<Flag> fsl_flags(Options& options, Switches& switches) {
  Settings& settings = options.settings;
  InputNames& inputs = options.inputs;
  constexpr Flag::Form kValue = Flag::kJoinedValue, kSwitch = Flag::kSwitch;
  return {
      {{"-n", "--nf", "--nfibres"}, kValue, set_integer(settings.fibres, 1, kMaxFibres)},
      {{"-model", "--model"}, kValue, set_integer(settings.model, 1, 3)},
      {{"-w", "--fudge"}, kValue, set_real(settings.ard_weight, 0, 1000)},
      {{"-b", "--bi", "--burnin"}, kValue, set_integer(settings.burn_in, 0, kMaxSweeps)},
      {{"-j", "--nj", "--njumps"}, kValue, set_integer(settings.jumps, 1, kMaxSweeps)},
      {{"-s", "--se", "--sampleevery"}, kValue, set_integer(settings.sample_every, 1, kMaxSweeps)},
      {{"--upe", "--updateproposalevery"},
       kValue,
       set_integer(settings.update_proposal_every, 1, kMaxSweeps)},
      {{"--seed"}, kValue, set_integer(settings.seed, 0, std::numeric_limits<std::int64_t>::max())},
      {{"--Rmean"}, kValue, set_real(settings.r_mean, 1e-6, 1)},
      {{"--Rstd"}, kValue, set_real(settings.r_std, 1e-6, 1000)},
      {{"--Rfudge"}, kValue, set_real(settings.r_fudge, 0, 1000)},
      {{"--rician"}, kSwitch, set_true(settings.rician)},
      {{"--f0"}, kSwitch, set_true(settings.f0)},
      {{"--ardf0"}, kSwitch, set_true(settings.ard_f0)},
      {{"--noard"}, kSwitch, set_true(switches.no_ard)},
      {{"--allard"}, kSwitch, set_true(switches.all_ard)},
      {{"--nonlinear"}, kSwitch, set_true(switches.nonlinear)},
      {{"-g"}, kSwitch, set_true(switches.grad_dev)},
      {{"-c"}, kSwitch, [&](auto, auto) { options.device = Device::kCpu; }},
      {{"-k", "--data", "--datafile"}, kValue, set_path(inputs.data)},
      {{"-m", "--mask"}, kValue, set_path(inputs.mask)},
      {{"--bvals"}, kValue, set_path(inputs.bvals)},
      {{"-r", "--bvecs"}, kValue, set_path(inputs.bvecs)},
      {{"--gradnonlin"}, kValue, set_path(inputs.grad_dev)},
      // None of these changes a result of bedpostx, which always passes --cnonlinear and --forcedir.
      {{"--cnonlinear", "--nospat", "--forcedir", "-V", "--verbose"}, kSwitch, ignore},
      {{"--bn", "--burnin_noard"}, kValue, ignore},
      {{"--ld", "--logdir"}, kValue, [](auto flag, auto) { fail_usage("use --out in place of {}", flag); }},
  };
}

void settle(Settings& settings, const Switches& switches) {
  if (switches.all_ard) settings.ard = Ard::kAll;
  if (switches.no_ard) settings.ard = Ard::kNone;
  if (switches.nonlinear) settings.starting_fit = StartingFit::kFree;
  if (settings.ard_f0 && !settings.f0) fail_usage("--ardf0 needs --f0");
  if (settings.samples() < 1 || settings.samples() > kMaxNifti1Extent) {
    fail_usage("{} jumps (-j), sampled every {} (-s), give {} samples; there must be 1 to {}", settings.jumps,
               settings.sample_every, settings.samples(), kMaxNifti1Extent);
  }
}

Path table_in(const Path& subject, const std::string& name) {
  const Path plain = subject / name, text = subject / (name + ".txt");
  return !std::filesystem::exists(plain) && std::filesystem::exists(text) ? text : plain;
}

void name_remaining_inputs(InputNames& inputs, const Path& subject, bool grad_dev) {
  if (inputs.data.empty()) inputs.data = subject / "data";
  if (inputs.mask.empty()) inputs.mask = subject / "nodif_brain_mask";
  if (inputs.bvals.empty()) inputs.bvals = table_in(subject, "bvals");
  if (inputs.bvecs.empty()) inputs.bvecs = table_in(subject, "bvecs");
  if (inputs.grad_dev.empty() && grad_dev) inputs.grad_dev = subject / "grad_dev";
  inputs.nodif = subject / "nodif";
}

}  // namespace

Options parse_options(const Strings& words, std::vector<Flag> own_flags) {
  Options options{.threads = usable_cores()};
  Switches switches;
  std::vector<Flag> flags = {
      {{"--out"}, Flag::kValue, set_path(options.out)},
      {{"--force"}, Flag::kSwitch, set_true(options.force)},
      {{"--device"}, Flag::kValue, [&](auto, auto value) { options.device = parse_device(value); }},
      {{"--threads"}, Flag::kValue, set_integer(options.threads, 1, 1 << 16)},
  };
  std::ranges::move(own_flags, std::back_inserter(flags));
  std::ranges::move(fsl_flags(options, switches), std::back_inserter(flags));
  options.subject = parse_flags(words, flags);
  settle(options.settings, switches);
  options.threads = std::min(options.threads, usable_cores());

  if (!std::filesystem::is_directory(options.subject)) {
    fail("{} is not a folder; name the one with data, nodif_brain_mask, bvals and bvecs",
         options.subject.native());
  }
  name_remaining_inputs(options.inputs, options.subject, switches.grad_dev);
  if (options.out.empty()) options.out = default_output_folder(options.subject);
  return options;
}

Path default_output_folder(Path subject) {
  const auto unnamed = [&] { return subject.filename().empty() || subject.filename() == "."; };
  // Links are followed only as a last resort: the result belongs beside the name that the user knows.
  while (unnamed() && subject.has_parent_path() && subject.has_relative_path())
    subject = subject.parent_path();
  if (unnamed() || subject.filename() == "..") subject = std::filesystem::canonical(subject);
  return subject += ".bedpostX";
}

std::string as_flags(const Settings& settings) {
  std::string text = fmt::format(
      "--nf={} --model={} --fudge={} --bi={} --nj={} --se={} --upe={} --seed={} --Rmean={} --Rstd={} "
      "--Rfudge={}",
      settings.fibres, settings.model, settings.ard_weight, settings.burn_in, settings.jumps,
      settings.sample_every, settings.update_proposal_every, settings.seed, settings.r_mean, settings.r_std,
      settings.r_fudge);
  if (settings.ard == Ard::kNone) text += " --noard";
  if (settings.ard == Ard::kAll) text += " --allard";
  if (settings.starting_fit == StartingFit::kFree) text += " --nonlinear";
  if (settings.starting_fit == StartingFit::kConstrained) text += " --cnonlinear";
  if (settings.rician) text += " --rician";
  if (settings.f0) text += " --f0";
  if (settings.ard_f0) text += " --ardf0";
  return text;
}

}  // namespace fascicle::xfibres
