// The GPUs that belong to the job in which bedpostx is called.
#pragma once

namespace fascicle::bedpostx {

// A site need not hide the cards of other jobs. Inside a job that has no CUDA_VISIBLE_DEVICES, this sets it
// to the job's own cards. Where the scheduler names none, that is no card or, with `needs_gpu`, the first.
void hide_others_gpus(bool needs_gpu);

}  // namespace fascicle::bedpostx
