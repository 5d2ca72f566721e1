// Work dealt out to threads on demand.
#pragma once

#include <cstddef>
#include <functional>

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

}  // namespace fascicle
