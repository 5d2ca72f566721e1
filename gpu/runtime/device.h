// Which processor a worker computes on.
#pragma once

namespace fascicle {

enum class Device { kCpu, kGpu };

}  // namespace fascicle
