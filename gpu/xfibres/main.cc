#include <algorithm>
#include <csignal>
#include <map>

#include "gpu/xfibres/commands.h"
#include "support/error.h"
#include "support/version.h"

namespace fascicle::xfibres {
namespace {

constexpr std::string_view kHelp = R"(Fits crossing fibres to diffusion MRI, as FSL's bedpostx does.

  wf-xfibres run SUBJECT [flags]              fit a subject, and write SUBJECT.bedpostX
  wf-xfibres check SUBJECT [flags]            test the input quickly, and write nothing
  wf-xfibres split SUBJECT --parts N [flags]  the same fit in steps, all with the same flags
  wf-xfibres fit SUBJECT --part I [flags]     ... once for each I from 1 to N
  wf-xfibres merge SUBJECT [flags]
  wf-xfibres simulate DIR [phantom flags]     write a phantom as a subject, with its truth
  wf-xfibres score DIR [--out DIR]            compare the fit of a phantom with its truth

SUBJECT is a folder with data, nodif_brain_mask, bvals and bvecs.

Flags, with their defaults:
  --out DIR        where to write (SUBJECT.bedpostX)
  --force          fit a finished subject again
  --device WORD    auto, cpu or gpu (auto); -c means cpu
  --threads N      use at most N cores (all that are allocated)
  -n N             fibres in a voxel, 1 to 5 (3)
  -model N         1 sticks, 2 sticks with a range of diffusivities, 3 zeppelins (2)
  -w X             weight of the prior that removes unsupported fibres (1)
  -b N             jumps of burn-in (1000)
  -j N             jumps after the burn-in (1250)
  -s N             keep a sample every N jumps (25)
  -g               correct for gradient non-linearity with SUBJECT/grad_dev
and xfibres's own, whose values follow '=':
  --seed=N --upe=N --rician --f0 --ardf0 --noard --allard --nonlinear --Rmean=X --Rstd=X
  --data=IMAGE --mask=IMAGE --bvals=FILE --bvecs=FILE --gradnonlin=IMAGE

Phantom flags:
  --size XxYxZ (20x20x10)  --voxels N (40% of the grid)  --volumes N (288)  --snr X (30)
  --seed N (1)  --grad-dev  --force
)";

void dispatch(const Strings& words) {
  const std::map<std::string, void (*)(const Strings&)> commands = {
      {"run", run_command},     {"check", check_command}, {"split", split_command},      {"fit", fit_command},
      {"merge", merge_command}, {"score", score_command}, {"simulate", simulate_command}};
  if (words.empty()) fail_usage("no command is given\n\n{}", trim(kHelp));
  if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") > 0)
    return fmt::print("{}", kHelp);
  if (words.front() == "--version") return fmt::print("wf-xfibres {}\n", version());
  const auto command = commands.find(words.front());
  if (command == commands.end()) {
    Strings names;
    for (const auto& [name, function] : commands) names.push_back(name);
    fail_usage("unknown command '{}'; {}", words.front(), suggest(words.front(), names));
  }
  command->second({words.begin() + 1, words.end()});
}

}  // namespace
}  // namespace fascicle::xfibres

int main(int argc, char** argv) {
  // A limit on file size then fails a write, as a full disk does, and unfinished files are removed.
  std::signal(SIGXFSZ, SIG_IGN);
  return fascicle::report_errors("wf-xfibres", [&] {
    fascicle::xfibres::dispatch({argv + 1, argv + argc});
    return 0;
  });
}
