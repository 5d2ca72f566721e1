// Voxels a second of the ball-and-sticks sampler on one core or one GPU, starting fits and copies included.
//
//   bench-sampler cpu|baseline|avx2|avx512|gpu [WORD]      only the cases whose name holds WORD
#include "gpu/xfibres/sampler/sampler.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>

#include "support/error.h"
#include "support/text.h"
#include "tests/sampler/synthetic.h"

namespace fascicle::xfibres {
namespace {

struct Case {
  std::string name;
  Problem problem;
  int least_fibres = 0;  // in the tissue, which has from this to three in equal shares
  double d_std = 0;      // of the tissue, if not the usual
};

std::vector<Case> cases() {
  const std::vector<Gradient> hcp = shelled_scheme(288);
  std::vector<Case> all{
      {"default", {{}, hcp}},
      {"three fibres in every voxel", {{}, hcp}, 3},
      {"a narrow spread of d", {{}, hcp}, 0, 0.4e-3},
      {"HCP's flags", {{.model = 3, .rician = true, .burn_in = 3000}, hcp, true}},
      {"starting fits alone", {{.burn_in = 0, .jumps = 25}, hcp, false, false, true}},
      {"model 1", {{.model = 1}, hcp}},
      {"model 3", {{.model = 3}, hcp}},
  };
  for (const int fibres : {1, 2, 4, 5}) all.push_back({counted(fibres, "fibre"), {{.fibres = fibres}, hcp}});
  for (const int volumes : {30, 65, 128, 200, 300, 400, 600, 1000}) {
    all.push_back({fmt::format("{} volumes", volumes), {{}, shelled_scheme(volumes)}});
  }
  return all;
}

std::unique_ptr<Sampler> sampler_for(const std::string& device, const Problem& problem) {
  if (device == "cpu") return make_sampler(problem, Device::kCpu, 0);
  if (device == "gpu") return make_sampler(problem, Device::kGpu, 0);
  const std::map<std::string, InstructionSet> sets{{"baseline", InstructionSet::kBaseline},
                                                   {"avx2", InstructionSet::kAvx2},
                                                   {"avx512", InstructionSet::kAvx512}};
  if (!sets.contains(device)) fail_usage("usage: bench-sampler cpu|baseline|avx2|avx512|gpu [WORD]");
  return make_cpu_sampler(problem, sets.at(device));
}

// Repeats the voxels, under new keys, until there are `count`.
void fill_up(SyntheticVoxels& voxels, std::size_t count) {
  const std::size_t distinct = voxels.size();
  if (count <= distinct) return;
  for (std::vector<float>* values : {&voxels.signal, &voxels.grad_dev}) {
    const std::size_t period = values->size();
    values->resize(period / distinct * count);
    for (std::size_t n = period; n < values->size(); ++n) (*values)[n] = (*values)[n - period];
  }
  while (voxels.keys.size() < count) voxels.keys.push_back(voxels.keys.size());
}

// A core's time is counted only while it works for us.
double seconds(const std::string& device) {
  if (device != "gpu") return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double voxels_a_second(const std::string& device, Sampler& sampler, SyntheticVoxels& voxels,
                       std::size_t count) {
  fill_up(voxels, count);
  std::vector<float> results(count * voxels.problem().layout().floats_per_voxel());
  const double start = seconds(device);
  sampler.fit(voxels.batch(0, count), results.data());
  return static_cast<double>(count) / (seconds(device) - start);
}

void measure(const std::string& device, const Case& test) {
  constexpr double kSignalToNoise = 30;
  constexpr int kDistinctVoxels = 1024;
  constexpr double kSecondsEach = 0.7;
  constexpr std::size_t kMostUnits = 32;
  const auto sampler = sampler_for(device, test.problem);
  SyntheticVoxels voxels(test.problem);
  for (int n = 0; n < kDistinctVoxels; ++n) {
    reference::Parameters tissue = voxels.tissue(test.least_fibres + n % (4 - test.least_fibres));
    if (test.d_std > 0) tissue.d_std = test.d_std;
    voxels.add(tissue, kSignalToNoise);
  }
  // The first run loads the kernels, and tells how many voxels fill the time.
  const std::size_t unit = sampler->preferred_batch() / 2;
  const auto fill = static_cast<std::size_t>(kSecondsEach * voxels_a_second(device, *sampler, voxels, unit));
  const std::size_t count = std::min(fill / unit + 1, kMostUnits) * unit;
  std::array<double, 3> rates{};
  for (double& rate : rates) rate = voxels_a_second(device, *sampler, voxels, count);
  std::ranges::sort(rates);
  fmt::print("{:<24}  {:<28}  {:>9.0f} voxels/s  ({:.0f} to {:.0f})\n", sampler->device_name(), test.name,
             rates[1], rates[0], rates[2]);
  std::fflush(stdout);
}

}  // namespace
}  // namespace fascicle::xfibres

int main(int argc, char** argv) {
  using namespace fascicle;
  return report_errors("bench-sampler", [&] {
    for (const xfibres::Case& test : xfibres::cases()) {
      const bool wanted = argc < 3 || test.name.find(argv[2]) != std::string::npos;
      if (wanted) xfibres::measure(argc > 1 ? argv[1] : "cpu", test);
    }
    return 0;
  });
}
