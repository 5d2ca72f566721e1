#include "gpu/xfibres/image/parallel_inflate.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "gpu/xfibres/image/gzip.h"
#include "gpu/xfibres/image/isal.h"

namespace fascicle::xfibres {
namespace {

constexpr std::size_t kWindowBytes = 32 << 10;
constexpr std::size_t kTrailerBytes = 8;
// A segment is cut to give about this much output, and has room for three times as much.
constexpr std::size_t kUsualOutput = 16 << 20;
constexpr std::size_t kMostOutput = 3 * kUsualOutput;
constexpr std::size_t kShortestSegment = 256 << 10;
constexpr std::size_t kLongestSegment = 8 << 20;
constexpr int kMostThreads = 16;  // enough to outrun a disk

// Ends the attempt.
struct Irregular {};

// Whether a block with codes of its own, and not the last, could start at the lowest bit of `bytes` >>
// `shift`. About one random place in 2,000 passes. Reads 11 bytes. See RFC 1951, section 3.2.7.
bool resembles_block(const char* bytes, unsigned shift) {
  const auto bits_from = [&](unsigned first) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes + (shift + first) / 8, sizeof bits);
    return bits >> (shift + first) % 8;
  };
  const std::uint64_t head = bits_from(0);
  if ((head & 7) != 0b100 || (head >> 3 & 31) > 29 || (head >> 8 & 31) > 29) return false;
  // The lengths of the code for code lengths must make a complete prefix code.
  std::uint64_t lengths = bits_from(17);
  unsigned used = 0;
  for (unsigned count = (head >> 13 & 15) + 4; count > 0; --count, lengths >>= 3)
    used += (128 >> (lengths & 7)) & 127;
  return used == 128;
}

// A decoder that has used up its input.
struct Checkpoint {
  inflate_state state{};
  std::array<char, kWindowBytes> window{};

  // A decoder that is out of step with the stream does not come to the same 32 KB and the same spare bits.
  bool agrees_with(const Checkpoint& other) const {
    return state.block_state == other.state.block_state &&
           state.read_in_length == other.state.read_in_length && window == other.window;
  }
};

// Inflates raw deflate data into a buffer, in which the window lies just before the output.
class Decoder {
 public:
  enum Status { kHungry, kFull, kEnded, kBroken };

  // At a block that starts `shift` bits into the input, with zeros for what came before.
  void start(std::span<char> input, unsigned shift) {
    std::fill_n(buffer_.get(), kWindowBytes, 0);
    produced_ = 0;
    isal_inflate_init(&state_);
    isal_inflate_set_dict(&state_, as_octets(buffer_.get()), kWindowBytes);
    if (shift == 0) return feed(input);
    state_.read_in = *as_octets(input.data()) >> shift;
    state_.read_in_length = static_cast<int>(8 - shift);
    feed(input.subspan(1));
  }

  // Finds a block in `input` and decodes from there to its end, for the sake of the state alone.
  bool warm_up(std::span<char> input) {
    for (std::size_t bit = 0; bit / 8 + 16 < input.size(); ++bit) {
      if (!resembles_block(&input[bit / 8], bit % 8)) continue;
      start(input.subspan(bit / 8), bit % 8);
      Status status = run();
      // Rarely is anything but a true block decoded for so long, and going on could take quadratic time.
      const std::size_t consumed = input.size() - bit / 8 - state_.avail_in;
      if (status == kBroken && std::max(consumed, produced_) < kWindowBytes) continue;
      for (; status == kFull; status = run()) drop_output();
      drop_output();
      return status == kHungry;
    }
    return false;
  }

  void feed(std::span<char> input) {
    state_.next_in = as_octets(input.data());
    state_.avail_in = input.size();
  }

  Status run() {
    state_.next_out = as_octets(buffer_.get() + kWindowBytes + produced_);
    state_.avail_out = kMostOutput - produced_;
    const int result = after_isal(isal_inflate(&state_));
    produced_ = kMostOutput - state_.avail_out;
    if (result != ISAL_DECOMP_OK) return kBroken;
    if (state_.block_state == ISAL_BLOCK_FINISH) return kEnded;
    return state_.avail_out == 0 ? kFull : kHungry;
  }

  std::string_view output() const { return {buffer_.get() + kWindowBytes, produced_}; }

  void drop_output() {
    std::memmove(buffer_.get(), buffer_.get() + produced_, kWindowBytes);
    produced_ = 0;
  }

  void save(Checkpoint& checkpoint) const {
    checkpoint.state = state_;
    std::copy_n(buffer_.get() + produced_, kWindowBytes, checkpoint.window.begin());
  }

  void restore(const Checkpoint& checkpoint) {
    state_ = checkpoint.state;
    std::ranges::copy(checkpoint.window, buffer_.get());
    produced_ = 0;
  }

 private:
  inflate_state state_{};
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch pages that most segments never need
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kWindowBytes + kMostOutput);
  std::size_t produced_ = 0;
};

class Inflation {
 public:
  Inflation(const Path& path, const ArrayLayout& layout, int threads, std::size_t segment_size,
            const ValuesUser& use)
      : file_(open_file(path, O_RDONLY)),
        layout_(layout),
        use_(use),
        segment_size_(segment_size),
        workers_(threads),
        warm_up_size_(std::max(segment_size / 16, kShortestSegment / 2)) {}

  InflateCounts run(std::size_t file_size) {
    Worker& first = workers_.front();
    start_ = header_size(read({0, kShortestSegment}, first.input));
    first.decoder.start({}, 0);
    first.decoder.save(*truth_);
    size_ = file_size - start_ - kTrailerBytes;
    deal_blocks(static_cast<int>(workers_.size()), size_, segment_size_, [&](int worker, Block segment) {
      try {
        inflate(segment, workers_[worker]);
      } catch (...) {
        turns_.abandon();
        throw;
      }
    });
    const bool whole = frame_.plain_size() == layout_.offset + layout_.values * layout_.value_size;
    if (!whole || !std::ranges::equal(read({start_ + size_, kTrailerBytes}, first.input), frame_.trailer()))
      throw Irregular();
    return counts_;
  }

 private:
  struct Worker {
    std::vector<char> input;
    Decoder decoder;
    Checkpoint guess;
  };

  std::span<char> read(Block bytes, std::vector<char>& buffer) const {
    buffer.resize(bytes.count);
    if (::pread(file_.get(), buffer.data(), bytes.count, static_cast<off_t>(bytes.first)) !=
        std::ssize(buffer))
      throw Irregular();
    return buffer;
  }

  static std::size_t header_size(std::span<char> bytes) {
    const auto state = std::make_unique<inflate_state>();
    isal_inflate_init(state.get());
    state->next_in = as_octets(bytes.data());
    state->avail_in = bytes.size();
    isal_gzip_header header{};
    if (after_isal(isal_read_gzip_header(state.get(), &header)) != ISAL_DECOMP_OK) throw Irregular();
    return bytes.size() - state->avail_in;
  }

  void inflate(Block segment, Worker& worker) {
    Decoder& decoder = worker.decoder;
    const std::size_t lead = std::min<std::size_t>(warm_up_size_, segment.first);
    const std::span<char> input = read({start_ + segment.first - lead, lead + segment.count}, worker.input);
    const Decoder::Status expected = segment.end() == size_ ? Decoder::kEnded : Decoder::kHungry;
    const auto piece = [&] { return DeflatedPiece{{}, checksum(decoder.output()), decoder.output().size()}; };

    const bool warm = decoder.warm_up(input.first(lead));
    std::optional<DeflatedPiece> made;
    if (warm) {
      decoder.save(worker.guess);
      decoder.feed(input.subspan(lead));
      if (decoder.run() == expected) made = piece();
    }
    std::uint64_t offset = 0;
    const bool wanted = turns_.take(segment.first / segment_size_, [&] {
      const bool right = warm && worker.guess.agrees_with(*truth_);
      if (!right) warm_up_size_ = std::clamp<std::size_t>(4 * lead, warm_up_size_, segment_size_);
      ++counts_.segments;
      if (right && made) {
        ++counts_.guessed;
      } else {
        decoder.restore(*truth_);
        decoder.feed(input.subspan(lead));
        Decoder::Status status = decoder.run();
        for (; status == Decoder::kFull; status = decoder.run()) {
          deliver(decoder.output(), append(piece()));
          decoder.drop_output();
        }
        if (status != expected) throw Irregular();
        made = piece();
      }
      offset = append(*made);
      decoder.save(*truth_);
    });
    if (wanted) deliver(decoder.output(), offset);
  }

  // Returns where the piece starts in the contents.
  std::uint64_t append(const DeflatedPiece& piece) {
    frame_.include(piece);
    if (frame_.plain_size() > layout_.offset + layout_.values * layout_.value_size) throw Irregular();
    return frame_.plain_size() - piece.plain_size;
  }

  // Hands on the values that end in `output`. The first of them may start in the window.
  void deliver(std::string_view output, std::uint64_t offset) const {
    const auto values_before = [&](std::uint64_t byte) {
      return (std::max(byte, layout_.offset) - layout_.offset) / layout_.value_size;
    };
    const std::size_t first = values_before(offset), end = values_before(offset + output.size());
    const auto skipped = static_cast<std::ptrdiff_t>(layout_.offset + first * layout_.value_size - offset);
    if (first < end) use_({first, end - first}, output.data() + skipped);
  }

  const FileDescriptor file_;
  const ArrayLayout layout_;
  const ValuesUser& use_;
  const std::size_t segment_size_;
  std::size_t start_ = 0;  // of the deflate data in the file; segments count from there
  std::size_t size_ = 0;
  std::vector<Worker> workers_;
  std::atomic<std::size_t> warm_up_size_;  // grows with each wrong guess
  Turns turns_;                            // guards what follows
  std::unique_ptr<Checkpoint> truth_ = std::make_unique<Checkpoint>();
  GzipFrame frame_;
  InflateCounts counts_{};
};

}  // namespace

std::optional<InflateCounts> inflate_in_parallel(const Path& path, const ArrayLayout& layout, int threads,
                                                 const ValuesUser& use) {
  const std::uint64_t contents = layout.offset + layout.values * layout.value_size;
  if (threads == 1 || path.extension() != ".gz" || !vouches_for_length(path, contents)) return std::nullopt;
  const std::size_t file_size = std::filesystem::file_size(path);
  if (file_size < 2 * kShortestSegment) return std::nullopt;
  threads = std::min(threads, kMostThreads);
  const std::size_t segments = std::max<std::size_t>(contents / kUsualOutput, threads);
  const std::size_t segment_size = std::clamp(file_size / segments, kShortestSegment, kLongestSegment);
  try {
    return Inflation(path, layout, threads, segment_size, use).run(file_size);
  } catch (const Irregular&) {
    return std::nullopt;
  }
}

}  // namespace fascicle::xfibres
