#include "support/version.h"

namespace fascicle {

std::string_view version() { return FASCICLE_VERSION; }
bool built_with_cuda() { return FASCICLE_BUILT_WITH_CUDA != 0; }

}  // namespace fascicle
