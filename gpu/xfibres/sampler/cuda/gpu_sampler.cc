#include "gpu/xfibres/sampler/cuda/gpu_sampler.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gpu/xfibres/sampler/cuda/kernels.h"
#include "support/error.h"

namespace fascicle::xfibres {
namespace {

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  fail("cannot {}: {}", action, cudaGetErrorString(status));
}

template <auto kRelease>
struct Release {
  template <typename T>
  void operator()(T* handle) const {
    kRelease(handle);
  }
};

template <typename T>
using DeviceArray = std::unique_ptr<T, Release<cudaFree>>;

template <typename T>
DeviceArray<T> allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)), "allocate GPU memory");
  return DeviceArray<T>(memory);
}

// An array on the card, and a pinned twin through which it is copied without blocking.
template <typename T>
class Mirror {
 public:
  explicit Mirror(std::size_t count) : device_(allocate<T>(count)) {
    T* memory = nullptr;
    check(cudaMallocHost(&memory, count * sizeof(T)), "allocate pinned memory for the GPU");
    host_.reset(memory);
  }

  T* device() const { return device_.get(); }
  const T* host() const { return host_.get(); }

  const T* upload(const T* values, std::size_t count, cudaStream_t stream) {
    std::copy_n(values, count, host_.get());
    check(cudaMemcpyAsync(device(), host(), count * sizeof(T), cudaMemcpyHostToDevice, stream),
          "copy to the GPU");
    return device();
  }

  void download(std::size_t count, cudaStream_t stream) {
    check(cudaMemcpyAsync(host_.get(), device(), count * sizeof(T), cudaMemcpyDeviceToHost, stream),
          "copy from the GPU");
  }

 private:
  DeviceArray<T> device_;
  std::unique_ptr<T, Release<cudaFreeHost>> host_;
};

constexpr std::size_t kGradDevFloats = 9;

// A stream and its buffers, which carry one chunk of a batch at a time.
class Channel {
 public:
  static std::size_t bytes_per_voxel(const Job& job, const GpuKernels& kernels) {
    return sizeof(std::uint64_t) + sizeof(float) * (job.volumes + kGradDevFloats +
                                                    job.layout.floats_per_voxel() + kernels.work_floats());
  }

  Channel(const Job& job, const GpuKernels& kernels, std::size_t capacity)
      : job_(job),
        kernels_(kernels),
        keys_(capacity),
        signal_(capacity * job.volumes),
        grad_dev_(capacity * kGradDevFloats),
        results_(capacity * job.layout.floats_per_voxel()),
        work_(allocate<float>(capacity * kernels.work_floats())) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a GPU stream");
    stream_.reset(stream);
    // Waiting for the stream itself would keep a core busy.
    cudaEvent_t done = nullptr;
    check(cudaEventCreateWithFlags(&done, cudaEventBlockingSync | cudaEventDisableTiming),
          "create a GPU event");
    done_.reset(done);
  }

  // Takes `count` voxels from `first` on. `results` is the whole batch's.
  void start(const VoxelBatch& batch, std::size_t first, std::size_t count, float* results) {
    cudaStream_t stream = stream_.get();
    job_.voxels = {count, keys_.upload(batch.keys + first, count, stream),
                   signal_.upload(batch.signal + first * job_.volumes, count * job_.volumes, stream),
                   nullptr};
    if (batch.grad_dev != nullptr) {
      job_.voxels.grad_dev =
          grad_dev_.upload(batch.grad_dev + first * kGradDevFloats, count * kGradDevFloats, stream);
    }
    job_.results = results_.device();
    check(kernels_.launch(job_, work_.get(), stream), "start the sampler on the GPU");
    results_.download(result_floats(), stream);
    check(cudaEventRecord(done_.get(), stream), "start the sampler on the GPU");
    destination_ = results + first * job_.layout.floats_per_voxel();
  }

  // Waits for the chunk under way, if any, and delivers its results.
  void finish() {
    float* const destination = std::exchange(destination_, nullptr);
    if (destination == nullptr) return;
    check(cudaEventSynchronize(done_.get()), "run the sampler on the GPU");
    std::copy_n(results_.host(), result_floats(), destination);
  }

 private:
  std::size_t result_floats() const { return job_.voxels.count * job_.layout.floats_per_voxel(); }

  Job job_;
  GpuKernels kernels_;
  Mirror<std::uint64_t> keys_;
  Mirror<float> signal_;
  Mirror<float> grad_dev_;
  Mirror<float> results_;
  DeviceArray<float> work_;
  std::unique_ptr<CUstream_st, Release<cudaStreamDestroy>> stream_;
  std::unique_ptr<CUevent_st, Release<cudaEventDestroy>> done_;
  float* destination_ = nullptr;
};

class GpuSampler : public Sampler {
 public:
  GpuSampler(const Problem& problem, int gpu, std::size_t memory_limit) : gpu_(gpu) {
    Job job = make_job(problem);
    select();
    cudaDeviceProp card{};
    check(cudaGetDeviceProperties(&card, gpu), "query the GPU");
    name_ = card.name;

    const std::vector<float> table = scaled_gradients(problem);
    gradients_ = allocate<float>(table.size());
    check(cudaMemcpy(gradients_.get(), table.data(), table.size() * sizeof(float), cudaMemcpyHostToDevice),
          "copy to the GPU");
    // A copy from pageable memory may still be under way, and the channels' streams do not wait for it.
    check(cudaStreamSynchronize(nullptr), "copy to the GPU");
    job.gradients = gradients_.get();

    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "query the GPU's memory");
    const GpuKernels kernels(job, card.sharedMemPerBlockOptin);
    const std::size_t affordable = std::min({memory_limit, free / 3, kMaxBufferBytes}) /
                                   (kChannels * Channel::bytes_per_voxel(job, kernels));
    if (affordable == 0) fail("GPU {} ({}) has too little free memory: {} bytes", gpu, name_, free);
    chunk_ = std::min(affordable, kVoxelsPerMultiprocessor * card.multiProcessorCount);
    channels_.reserve(kChannels);
    for (std::size_t n = 0; n < kChannels; ++n) channels_.emplace_back(job, kernels, chunk_);
  }

  std::string device_name() const override { return name_; }
  std::size_t preferred_batch() const override { return kChunksPerBatch * chunk_; }

  void fit(const VoxelBatch& batch, float* results) override {
    select();
    std::size_t turn = 0;
    for (std::size_t first = 0; first < batch.count; first += chunk_) {
      Channel& channel = channels_[turn++ % kChannels];
      channel.finish();
      channel.start(batch, first, std::min(chunk_, batch.count - first), results);
    }
    for (std::size_t n = 0; n < kChannels; ++n) channels_[turn++ % kChannels].finish();
  }

 private:
  // Voxels differ in cost. While one chunk's last voxels run, and its results are copied, others fill the
  // card.
  static constexpr std::size_t kChannels = 4;
  static constexpr std::size_t kVoxelsPerMultiprocessor = 32;
  static constexpr std::size_t kChunksPerBatch = 8;
  static constexpr std::size_t kMaxBufferBytes = std::size_t{1} << 30U;

  void select() const { check(cudaSetDevice(gpu_), fmt::format("use GPU {}", gpu_)); }

  int gpu_;
  std::string name_;
  DeviceArray<float> gradients_;
  std::size_t chunk_ = 0;
  std::vector<Channel> channels_;
};

}  // namespace

std::unique_ptr<Sampler> make_gpu_sampler(const Problem& problem, int gpu, std::size_t memory_limit) {
  return std::make_unique<GpuSampler>(problem, gpu, memory_limit);
}

}  // namespace fascicle::xfibres
