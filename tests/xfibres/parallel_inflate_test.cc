#include "gpu/xfibres/image/parallel_inflate.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <atomic>
#include <cstring>
#include <random>

namespace fascicle::xfibres {
namespace {

constexpr std::size_t kOffset = 353;
constexpr std::size_t kValueSize = 16;  // so that most segments cut one in two
constexpr int kThreads = 6;

// Rows of noisy floats between zeros, with a gap between slices, as in a masked image.
const std::string& image() {
  static const std::string kImage = [] {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<float> values(1 << 20);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i % 128 < 80 && i % 32768 < 22000) values[i] = 1000 + static_cast<float>(random() % 1000000) / 1000;
    }
    return std::string(kOffset, 'h').append(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  }();
  return kImage;
}

class ParallelInflate : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  // `mode` is gzopen's.
  void write(std::string_view contents, const char* mode) const {
    gzFile file = gzopen(path_.c_str(), mode);
    gzfwrite(contents.data(), 1, contents.size(), file);
    ASSERT_EQ(gzclose(file), Z_OK);
  }

  // Checks the values, if it vouches for them.
  std::optional<InflateCounts> inflate(const std::string& contents) const {
    const std::size_t values = (contents.size() - kOffset) / kValueSize;
    std::atomic<std::size_t> right = 0, given = 0;
    const auto counts = inflate_in_parallel(
        path_, {kOffset, kValueSize, values}, kThreads, [&](Block block, const char* bytes) {
          ASSERT_LE(block.end(), values);
          given += block.count;
          if (std::memcmp(bytes, &contents[kOffset + block.first * kValueSize], block.count * kValueSize) ==
              0)
            right += block.count;
        });
    EXPECT_TRUE(!counts || (right == values && given == values));
    return counts;
  }

  const Path path_ = std::filesystem::temp_directory_path() / (unique_token() + ".gz");
};

TEST_F(ParallelInflate, GuessesEverySegmentOfAnImageButTheFirst) {
  for (const char* mode : {"w1", "w6", "w6h"}) {
    write(image(), mode);
    const InflateCounts counts = inflate(image()).value();
    EXPECT_GE(counts.segments, kThreads) << mode;
    EXPECT_EQ(counts.guessed, counts.segments - 1) << mode;
  }
}

TEST_F(ParallelInflate, ReadsStoredAndFixedBlocksInTurn) {
  for (const char* mode : {"w0", "w1F"}) {
    write(image(), mode);
    EXPECT_EQ(inflate(image()).value().guessed, 0) << mode;
  }
}

TEST_F(ParallelInflate, NoticesCopiesThatNeverDieOut) {
  std::string contents = image();
  for (std::size_t i = 0; i + 100 < contents.size(); i += 5000) contents.replace(i, 100, image(), 400, 100);
  write(contents, "w6");
  EXPECT_EQ(inflate(contents).value().guessed, 0);
}

TEST_F(ParallelInflate, ReadsASegmentThatOverflowsItsBuffer) {
  std::string contents = image();
  contents.insert(contents.size() / 2, 112 << 20, '\0');
  write(contents, "w6R");
  const InflateCounts counts = inflate(contents).value();
  EXPECT_GT(counts.guessed, 0);
  EXPECT_LT(counts.guessed, counts.segments - 1);
}

TEST_F(ParallelInflate, NeverVouchesForADamagedFile) {
  write(image(), "w1");
  const std::string sound = read_file(path_, kAnySize);
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 20; ++trial) {
    std::string damaged = sound;
    const std::size_t place = trial < 8 ? sound.size() - 1 - trial : 10 + random() % (sound.size() - 20);
    if (trial % 3 == 0) {
      damaged.erase(place, 1000);
    } else {
      damaged[place] ^= 4;
    }
    write_file_atomically(path_, damaged);
    EXPECT_FALSE(inflate(image())) << trial;
  }
}

TEST_F(ParallelInflate, LeavesSeveralMembersToTheSequentialReader) {
  write(image(), "w1");
  write(image(), "a1");
  EXPECT_FALSE(inflate(image()));
  EXPECT_FALSE(inflate(image() + image()));
}

}  // namespace
}  // namespace fascicle::xfibres
