// The lanes of a GPU: the threads of a block. model/lanes.h describes the interface.
#pragma once

#include <cstdint>

#define XF_INLINE __device__ __forceinline__
#define XF_FUNCTION __device__ __forceinline__
#define XF_INLINE_LAMBDA
#define XF_KEEP_LOOP _Pragma("unroll 1")
#define XF_UNROLL _Pragma("unroll")
#define XF_UNROLL_FULLY _Pragma("unroll")

namespace fascicle::xfibres {
inline namespace XF_TARGET {

inline constexpr int kLanes = 32;
inline constexpr int kMaxWarps = 16;
inline constexpr unsigned kWholeWarp = 0xffffffffU;

using Value = float;
using Bits = std::uint32_t;

XF_INLINE Value splat(float x) { return x; }
XF_INLINE Value to_value(Bits x) { return static_cast<float>(x); }
XF_INLINE float first_lane(Value x) { return x; }
XF_INLINE Bits lane_index(int /*step*/) { return threadIdx.x % kLanes; }
XF_INLINE Value mul_add(Value a, Value b, Value c) { return fmaf(a, b, c); }
XF_INLINE Value absolute(Value x) { return fabsf(x); }
XF_INLINE Value reciprocal(Value x) { return __fdividef(1.0F, x); }
XF_INLINE Value square_root(Value x) { return sqrtf(x); }
XF_INLINE Value nearest_integer(Value x) { return rintf(x); }

// Each is one instruction of the special-function units, given that denormal numbers are flushed.
XF_INLINE Value fast_exp2(Value x) { return exp2f(x); }
XF_INLINE Value fast_log2(Value x) { return __log2f(x); }
XF_INLINE Value fast_sin(Value x) { return __sinf(x); }
XF_INLINE Value fast_cos(Value x) { return __cosf(x); }

// The coefficients start with the constant term.
XF_INLINE Value polynomial(Value /*x*/, float constant) { return constant; }
template <typename... Higher>
XF_INLINE Value polynomial(Value x, float constant, Higher... higher) {
  return fmaf(polynomial(x, higher...), x, constant);
}

// Each lane holds one slot. Every warp of a team has its own copy.
class Slots {
 public:
  XF_INLINE static constexpr int steps(int /*count*/) { return 1; }
  XF_INLINE Value& operator[](int /*step*/) { return value_; }
  XF_INLINE Value operator[](int /*step*/) const { return value_; }
  XF_INLINE float get(int slot) const { return __shfl_sync(kWholeWarp, value_, slot); }
  XF_INLINE void set(int slot, float value) {
    if (lane_index(0) == slot) value_ = value;
  }

 private:
  float value_;
};

template <int kDepth>
struct Sum {
  XF_INLINE void add_product(Value a, Value b) { part = fmaf(a, b, part); }
  float part = 0;
};

// What both kinds of team share. A lane touches only its own words of scratch memory, so that needs no
// barriers; a warp's share of a row is contiguous.
class GpuTeam {
 public:
  struct StoredRow {
    XF_INLINE Value& operator[](int step) const { return own[step * kLanes]; }
    float* own;
  };

  XF_INLINE bool leads() const { return threadIdx.x == 0; }

 protected:
  XF_INLINE explicit GpuTeam(float* scratch) : free_(scratch + lane_index(0)) {}

  XF_INLINE float* take(int steps) {
    free_ += steps * kLanes;
    return free_ - steps * kLanes;
  }

  template <typename Combine>
  XF_INLINE static float across_warp(float x, Combine combine) {
    XF_UNROLL
    for (int distance = kLanes / 2; distance > 0; distance /= 2) {
      x = combine(x, __shfl_xor_sync(kWholeWarp, x, distance));
    }
    return x;
  }

  struct Add {
    XF_INLINE float operator()(float a, float b) const { return a + b; }
  };
  struct Larger {
    XF_INLINE float operator()(float a, float b) const { return fmaxf(a, b); }
  };

 private:
  float* free_;
};

// One warp, with rows of any length in scratch memory.
class WarpTeam : public GpuTeam {
 public:
  using Row = StoredRow;

  XF_INLINE WarpTeam(int volumes, float* scratch)
      : GpuTeam(scratch), steps_((volumes + kLanes - 1) / kLanes) {}

  XF_INLINE int steps() const { return steps_; }
  XF_INLINE Bits volume_index(int step) const { return step * kLanes + threadIdx.x; }
  XF_INLINE Value load(const float* values, int count, int step) const {
    return volume_index(step) < count ? values[volume_index(step)] : 0;
  }

  XF_INLINE Row new_row() { return new_stored_rows(1); }
  XF_INLINE StoredRow new_stored_rows(int count) { return {take(count * steps_)}; }
  XF_INLINE StoredRow stored_row(StoredRow first, int index) const { return {&first[index * steps_]}; }
  XF_INLINE Slots* new_matrix(int columns) { return reinterpret_cast<Slots*>(take(columns)); }
  XF_INLINE static Slots& column(Slots* matrix, int index) { return matrix[index * kLanes]; }

  template <int kDepth>
  XF_INLINE float total(Sum<kDepth>& sum) const {
    return across_warp(sum.part, Add());
  }
  XF_INLINE float largest(Value x) const { return across_warp(x, Larger()); }

 private:
  int steps_;
};

// A block of one or more warps, in which a row is kSteps registers of each thread.
template <int kSteps>
class BlockTeam : public GpuTeam {
 public:
  struct Row {
    XF_INLINE Value& operator[](int step) { return values[step]; }
    XF_INLINE Value operator[](int step) const { return values[step]; }
    Value values[kSteps];
  };

  XF_INLINE BlockTeam(float* scratch, int stored_rows)
      : GpuTeam(scratch + warp() * stored_rows * kSteps * kLanes) {}

  XF_INLINE static constexpr int steps() { return kSteps; }
  XF_INLINE Bits volume_index(int step) const { return threadIdx.x * kSteps + step; }
  XF_INLINE Value load(const float* values, int count, int step) const {
    return volume_index(step) < count ? values[volume_index(step)] : 0;
  }

  XF_INLINE Row new_row() { return {}; }
  XF_INLINE static void move_row(Row& to, const Row& from) { to = from; }
  XF_INLINE StoredRow new_stored_rows(int count) { return {take(count * kSteps)}; }
  XF_INLINE StoredRow stored_row(StoredRow first, int index) const { return {&first[index * kSteps]}; }

  template <int kDepth>
  XF_INLINE float total(Sum<kDepth>& sum) {
    return across_block(sum.part, Add());
  }
  XF_INLINE float largest(Value x) { return across_block(x, Larger()); }

 private:
  XF_INLINE static int warp() { return threadIdx.x / kLanes; }

  template <typename Combine>
  XF_INLINE float across_block(float x, Combine combine) {
    x = across_warp(x, combine);
    if (blockDim.x == kLanes) return x;
    // With two sets of words used in turn, one barrier is enough.
    __shared__ float parts[2][kMaxWarps];
    turn_ ^= 1;
    if (lane_index(0) == 0) parts[turn_][warp()] = x;
    __syncthreads();
    x = parts[turn_][0];
#pragma unroll 1
    for (int other = 1; other < blockDim.x / kLanes; ++other) x = combine(x, parts[turn_][other]);
    return x;
  }

  int turn_ = 0;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
