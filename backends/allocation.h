// The GPUs that belong to the job in which this process runs. A site need not hide the cards of other jobs.
#pragma once

namespace fascicle {

// Sets CUDA_VISIBLE_DEVICES if it is unset, and Slurm has granted the job only some of the visible cards.
void hide_others_gpus();

// Whether this is a job that has no way to tell its own cards, if any, from the others.
bool job_lacks_gpu_names();

}  // namespace fascicle
