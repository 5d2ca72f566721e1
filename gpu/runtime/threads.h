// Work dealt out to threads on demand.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace fascicle {

// Items first to first + count - 1.
struct Block {
  std::size_t first;
  std::size_t count;

  std::size_t end() const { return first + count; }
};

// Part `index` (from 0) of `parts` that differ in size by one item at most.
Block even_share(std::size_t items, std::size_t parts, std::size_t index);

// Cuts the items into blocks of `block_size` and hands them, in rising order, to whichever of `workers`
// threads is free. The caller is worker 0. After an exception no further block is started, and the first
// one is rethrown here when all threads have ended.
void deal_blocks(int workers, std::size_t items, std::size_t block_size,
                 const std::function<void(int worker, Block block)>& work);

// Lets the threads of deal_blocks() do one step of each block in the blocks' order.
class Turns {
 public:
  // Runs `step` once turns 0 to number - 1 are over. Returns false, without it, if they are abandoned.
  bool take(std::size_t number, const std::function<void()>& step);
  // Frees those who wait. Call it when a turn has failed, or will never be taken.
  void abandon();

 private:
  std::mutex mutex_;  // guards what follows, and is held during a step
  std::condition_variable changed_;
  std::size_t next_ = 0;
  bool abandoned_ = false;
};

}  // namespace fascicle
