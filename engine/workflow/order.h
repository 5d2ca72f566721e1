#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace fascicle {

using Indices = std::vector<std::uint32_t>;

// Orders items so that each follows those that it needs, and otherwise keeps its place.
// `on_cycle` gets a cycle, with its first item again at the end, and must throw.
inline Indices dependency_order(const std::vector<Indices>& needs,
                                const std::function<void(const Indices&)>& on_cycle) {
  Indices order, path;
  std::vector<bool> placed(needs.size());
  const std::function<void(std::uint32_t)> place = [&](std::uint32_t item) {
    if (placed[item]) return;
    path.push_back(item);
    for (auto earlier = path.begin(); earlier + 1 != path.end(); ++earlier) {
      if (*earlier == item) on_cycle({earlier, path.end()});
    }
    for (const std::uint32_t needed : needs[item]) place(needed);
    path.pop_back();
    placed[item] = true;
    order.push_back(item);
  };
  for (std::uint32_t item = 0; item < needs.size(); ++item) place(item);
  return order;
}

}  // namespace fascicle
