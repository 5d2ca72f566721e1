#include "gpu/xfibres/sampler/job.h"

#include <cmath>

#include "support/error.h"

namespace fascicle::xfibres {

Job make_job(const Problem& problem) {
  const Settings& settings = problem.settings;
  const std::size_t volumes = problem.gradients.size();
  if (volumes < 1 || volumes > kMaxVolumes) fail("can fit 1 to {} volumes, not {}", kMaxVolumes, volumes);
  if (settings.fibres < 1 || settings.fibres > kMaxFibres) {
    fail("can fit 1 to {} fibres, not {}", kMaxFibres, settings.fibres);
  }
  if (settings.model < 1 || settings.model > 3) fail("the model must be 1, 2 or 3, not {}", settings.model);
  if (settings.burn_in < 0 || settings.sample_every < 1 || settings.update_proposal_every < 1 ||
      settings.samples() < 1) {
    fail("a burn-in of {} and {} jumps, sampled every {} and adapted every {}, give no samples",
         settings.burn_in, settings.jumps, settings.sample_every, settings.update_proposal_every);
  }
  return {settings, problem.layout(), static_cast<int>(volumes), problem.start_only};
}

std::vector<float> scaled_gradients(const Problem& problem) {
  std::vector<float> table;
  for (int axis = 0; axis < 3; ++axis) {
    for (const Gradient& gradient : problem.gradients) {
      table.push_back(std::sqrt(gradient.b) * gradient.direction[axis]);
    }
  }
  return table;
}

}  // namespace fascicle::xfibres
