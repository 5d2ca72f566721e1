// One ordinary gzip stream, inflated by many threads.
//
// Deflate copies from the last 32 KB of its output, so a stream cannot simply be entered in the middle. But
// in measured images such copies soon die out. A thread therefore starts a little before its segment, at what
// looks like the header of a block, and takes the unknown 32 KB for zeros. By the segment's start its decoder
// is nearly always in the true state. That is checked, in order, against the decoder of the segment before;
// after a wrong guess that decoder inflates the segment again. The stream's own checksum has the last word.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "gpu/runtime/threads.h"
#include "support/files.h"

namespace fascicle::xfibres {

// Contents that end with an array.
struct ArrayLayout {
  std::uint64_t offset;
  std::size_t value_size;  // at most 32 KB
  std::size_t values;
};

using ValuesUser = std::function<void(Block values, const char* bytes)>;

struct InflateCounts {
  std::size_t segments;
  std::size_t guessed;  // those that needed no wait for the one before
};

// Hands every value to `use`, in any order and from any thread. Returns nothing where threads would not help,
// and for a file that is not one sound gzip member of just that length: whatever `use` got is then void, and
// InputStream must read the file, or say what is wrong with it.
std::optional<InflateCounts> inflate_in_parallel(const Path& path, const ArrayLayout& layout, int threads,
                                                 const ValuesUser& use);

}  // namespace fascicle::xfibres
