#include <stdexcept>

#include "tests/sampler/probe_lanes.h"

namespace fascicle::xfibres {
namespace {

__global__ void evaluate_groups(Probe probe, float* values) {
  float& value = values[blockIdx.x * kLanes + threadIdx.x];
  value = evaluate_lanes<Decay>(probe, value, blockIdx.x);
}

}  // namespace

void gpu::evaluate(const Probe& probe, float* values, std::size_t count) {
  float* on_card = nullptr;
  cudaMalloc(&on_card, count * sizeof(float));
  cudaMemcpy(on_card, values, count * sizeof(float), cudaMemcpyHostToDevice);
  evaluate_groups<<<count / kLanes, kLanes>>>(probe, on_card);
  cudaMemcpy(values, on_card, count * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(on_card);
  if (const cudaError_t status = cudaGetLastError()) throw std::runtime_error(cudaGetErrorString(status));
}

}  // namespace fascicle::xfibres
