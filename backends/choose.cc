#include "backends/choose.h"

#include "backends/local/local_backend.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle {

std::unique_ptr<Backend> choose_backend(const std::string& name, const SiteFile& file) {
  const std::string chosen =
      name.empty() ? environment_value("WF_BACKEND").value_or(file.backend.empty() ? "local" : file.backend)
                   : name;
  if (chosen != "local") fail_usage("unknown back end '{}'; {}", chosen, suggest(chosen, {"local"}));
  return std::make_unique<LocalBackend>();
}

std::unique_ptr<Backend> backend_of(const Store& store) {
  auto backend = std::make_unique<LocalBackend>();
  return backend->store_name() == store.name() ? std::move(backend) : nullptr;
}

}  // namespace fascicle
