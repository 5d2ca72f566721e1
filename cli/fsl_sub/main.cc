// fsl_sub: FSL's way of submitting a job.
#include "backends/choose.h"
#include "cli/fsl_sub/configuration.h"
#include "cli/fsl_sub/queries.h"
#include "cli/fsl_sub/submit.h"
#include "cli/fsl_sub/usage.h"
#include "support/error.h"
#include "support/version.h"

namespace fascicle::fsl_sub {
namespace {

// The release of upstream whose interface this has. Scripts compare it, to tell the dialects apart.
constexpr std::string_view kInterfaceVersion = "2.11.0";

int act(const Options& options, const SiteFile& file) {
  if (options.has("has_queues")) return has_queues(file);
  if (options.has("has_coprocessor")) return has_coprocessor(file, options.text("has_coprocessor"));
  if (options.has("delete_job")) return delete_job(file, options.text("delete_job"));
  if (!options.has("show_config")) return submit(options, file);
  fmt::print("{}", describe_configuration(*choose_backend("", file), file));
  return 0;
}

int run(int argc, char** argv) {
  if (argc == 1) {
    fmt::print(stderr, "{}", usage());
    return kExitUsage;
  }
  const Options options(known_options(), argc, argv, true);
  if (options.has("help")) {
    fmt::print("{}", usage());
    return 0;
  }
  if (options.has("version")) {
    fmt::print("fsl_sub {} (fascicle {})\n", kInterfaceVersion, version());
    return 0;
  }
  const SiteFile file = load_site_file();
  // As upstream does, exit with 1 for a bad site file and with 2 for any other refusal.
  try {
    return act(options, file);
  } catch (const std::exception& error) {
    throw Error(error.what(), kExitUsage);
  }
}

}  // namespace
}  // namespace fascicle::fsl_sub

int main(int argc, char** argv) {
  return fascicle::report_errors("fsl_sub", [&] { return fascicle::fsl_sub::run(argc, argv); });
}
