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

constexpr Flag::Form kValue = Flag::kJoinedValue, kSwitch = Flag::kSwitch;

// Switches whose meaning depends on other flags.
struct Switches {
  bool no_ard = false;
  bool all_ard = false;
  bool nonlinear = false;
  bool constrained = false;
  bool no_spatial = false;
};

void ignore(std::string_view, std::string_view) {}

// xfibres's own, which bedpostx passes on, and ours for the processors.
std::vector<Flag> common_flags(Options& options, Switches& switches) {
  Settings& settings = options.settings;
  InputNames& inputs = options.inputs;
  return {
      {{"--device"}, Flag::kValue, [&](auto, auto value) { options.device = parse_device(value); }},
      {{"--threads"}, Flag::kValue, set_integer(options.threads, 1, 1 << 16)},
      {{"--nf", "--nfibres"}, kValue, set_integer(settings.fibres, 1, kMaxFibres)},
      {{"--model"}, kValue, set_integer(settings.model, 1, 3)},
      {{"--fudge"}, kValue, set_real(settings.ard_weight, 0, 1000)},
      {{"--bi", "--burnin"}, kValue, set_integer(settings.burn_in, 0, kMaxSweeps)},
      {{"--nj", "--njumps"}, kValue, set_integer(settings.jumps, 1, kMaxSweeps)},
      {{"--se", "--sampleevery"}, kValue, set_integer(settings.sample_every, 1, kMaxSweeps)},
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
      {{"--cnonlinear"}, kSwitch, set_true(switches.constrained)},
      {{"--nospat"}, kSwitch, set_true(switches.no_spatial)},
      {{"-k", "--data", "--datafile"}, kValue, set_path(inputs.data)},
      {{"-m", "--mask"}, kValue, set_path(inputs.mask)},
      {{"--bvals"}, kValue, set_path(inputs.bvals)},
      {{"-r", "--bvecs"}, kValue, set_path(inputs.bvecs)},
      {{"--gradnonlin"}, kValue, set_path(inputs.grad_dev)},
      // These change no result in FSL either.
      {{"-V", "--verbose"}, kSwitch, ignore},
      {{"--bn", "--burnin_noard"}, kValue, ignore},
  };
}

void add_name(std::vector<Flag>& flags, const std::string& name, const std::string& same_as) {
  std::ranges::find(flags, same_as, [](const Flag& flag) {
    return flag.names.front();
  })->names.push_back(name);
}

void settle(Options& options, const Switches& switches) {
  Settings& settings = options.settings;
  if (switches.all_ard) settings.ard = Ard::kAll;
  if (switches.no_ard) settings.ard = Ard::kNone;
  if (switches.no_spatial && !switches.constrained && !settings.rician)
    settings.starting_fit = StartingFit::kTensor;
  if (switches.nonlinear) settings.starting_fit = StartingFit::kFree;
  if (settings.ard_f0 && !settings.f0) fail_usage("--ardf0 needs --f0");
  if (settings.samples() < 1 || settings.samples() > kMaxNifti1Extent) {
    fail_usage("{} jumps, sampled every {}, give {} samples; there must be 1 to {}", settings.jumps,
               settings.sample_every, settings.samples(), kMaxNifti1Extent);
  }
  options.threads = std::min(options.threads, usable_cores());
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
  Switches switches{.constrained = true};  // bedpostx always passes --cnonlinear and --forcedir
  bool grad_dev = false;
  std::vector<Flag> flags = {
      {{"--out"}, Flag::kValue, set_path(options.out)},
      {{"--force"}, kSwitch, set_true(options.force)},
      {{"-g"}, kSwitch, set_true(grad_dev)},
      {{"-c"}, kSwitch, [&](auto, auto) { options.device = Device::kCpu; }},
      {{"--forcedir"}, kSwitch, ignore},
      {{"--ld", "--logdir"}, kValue, [](auto flag, auto) { fail_usage("use --out in place of {}", flag); }},
  };
  std::ranges::move(own_flags, std::back_inserter(flags));
  std::ranges::move(common_flags(options, switches), std::back_inserter(flags));
  add_name(flags, "-n", "--nf");
  add_name(flags, "-model", "--model");
  add_name(flags, "-w", "--fudge");
  add_name(flags, "-b", "--bi");
  add_name(flags, "-j", "--nj");
  add_name(flags, "-s", "--se");
  options.subject = parse_flags(words, flags);
  settle(options, switches);

  if (!std::filesystem::is_directory(options.subject)) {
    fail("{} is not a folder; name the one with data, nodif_brain_mask, bvals and bvecs",
         options.subject.native());
  }
  name_remaining_inputs(options.inputs, options.subject, grad_dev);
  if (options.out.empty()) options.out = default_output_folder(options.subject);
  return options;
}

Options parse_xfibres_options(const Strings& words) {
  Options options{.out = "logdir",
                  .settings = {.fibres = 1, .model = 1},
                  .device = Device::kCpu,
                  .threads = usable_cores()};
  Switches switches;
  std::vector<Flag> flags = common_flags(options, switches);
  flags.push_back({{"--ld", "--logdir"}, kValue, set_path(options.out)});
  flags.push_back({{"--forcedir"}, kSwitch, set_true(options.force)});
  add_name(flags, "-b", "--bvals");
  if (const Strings others = apply_flags(words, flags); !others.empty())
    fail_usage("'{}' is neither a flag nor a flag's value; see xfibres --help", others.front());
  const InputNames& inputs = options.inputs;
  Strings missing;
  for (const auto& [flag, path] : {std::pair("--data", inputs.data), std::pair("--mask", inputs.mask),
                                   std::pair("--bvals", inputs.bvals), std::pair("--bvecs", inputs.bvecs)}) {
    if (path.empty()) missing.emplace_back(flag);
  }
  if (!missing.empty()) fail_usage("{} must be given; see xfibres --help", join(missing, " and "));
  settle(options, switches);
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
  if (settings.starting_fit == StartingFit::kTensor) text += " --nospat";
  if (settings.rician) text += " --rician";
  if (settings.f0) text += " --f0";
  if (settings.ard_f0) text += " --ardf0";
  return text;
}

}  // namespace fascicle::xfibres
