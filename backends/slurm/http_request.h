#pragma once

namespace fascicle::slurm {

// An exit status of http-request. After its other failures the server has seen nothing.
inline constexpr int kSentButUnanswered = 3;

}  // namespace fascicle::slurm
