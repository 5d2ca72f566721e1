#include "gpu/runtime/gpus.h"

namespace fascicle {

GpuSurvey survey_gpus() { return {{}, {"this program was built without CUDA"}}; }

}  // namespace fascicle
