#include "gpu/runtime/threads.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

namespace fascicle {

Block even_share(std::size_t items, std::size_t parts, std::size_t index) {
  const std::size_t size = items / parts, larger = items % parts;
  return {index * size + std::min(index, larger), size + (index < larger ? 1 : 0)};
}

void deal_blocks(int workers, std::size_t items, std::size_t block_size,
                 const std::function<void(int worker, Block block)>& work) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr first_error;
  const auto take_blocks = [&](int worker) {
    try {
      while (!failed) {
        const std::size_t first = next.fetch_add(block_size);
        if (first >= items) break;
        work(worker, {first, std::min(block_size, items - first)});
      }
    } catch (...) {
      if (!failed.exchange(true)) first_error = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (int worker = 1; worker < workers && worker * block_size < items; ++worker) {
      threads.emplace_back(take_blocks, worker);
    }
    take_blocks(0);
  }
  if (first_error) std::rethrow_exception(first_error);
}

bool Turns::take(std::size_t number, const std::function<void()>& step) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return next_ == number || abandoned_; });
  if (abandoned_) return false;
  step();
  ++next_;
  changed_.notify_all();
  return true;
}

void Turns::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  changed_.notify_all();
}

}  // namespace fascicle
