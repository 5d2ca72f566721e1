// Damped linear least squares, for the tensor and for each step of the starting fits.
#pragma once

#include "gpu/xfibres/sampler/model/lanes.h"

namespace fascicle::xfibres {
inline namespace XF_TARGET {

// Finds the x for which the sum of x[j] * column(j) is nearest to target(). Unknowns come in threes.
template <typename Team>
class NormalEquations {
 public:
  using StoredRow = typename Team::StoredRow;

  static constexpr int rows(int max_unknowns) { return max_unknowns + 1; }
  static constexpr int matrix_columns(int max_unknowns) { return 2 * (max_unknowns + 1); }

  XF_FUNCTION NormalEquations(Team& team, int max_unknowns)
      : team_(team),
        rows_(team.new_stored_rows(rows(max_unknowns))),
        products_(team.new_matrix(max_unknowns + 1)),
        reduced_(team.new_matrix(max_unknowns + 1)) {}

  // The caller fills these, with zeros in the padding.
  XF_INLINE StoredRow target() const { return rows_; }
  XF_INLINE StoredRow column(int unknown) const { return team_.stored_row(rows_, unknown + 1); }

  // After this the rows may be overwritten.
  XF_FUNCTION void form(int unknowns) {
    unknowns_ = unknowns;
    for (int p = 0; p <= unknowns; ++p) Team::column(products_, p) = Slots{};
    for (int p = 0; p < unknowns; p += 3) {
      for (int q = 0; q <= p; q += 3) multiply<3>(p, q, column(q));
      multiply<1>(p, unknowns, target());
    }
  }

  XF_INLINE float diagonal(int unknown) const { return Team::column(products_, unknown).get(unknown); }

  // Gauss-Jordan elimination, with one equation in each slot. `damping` is added to the diagonal.
  // The result may not be finite if the columns are nearly dependent.
  XF_FUNCTION Slots solve(const Slots& damping) {
    for (int p = 0; p <= unknowns_; ++p) {
      XF_FOR_SLOTS(s, unknowns_) {
        Team::column(reduced_, p)[s] = Team::column(products_, p)[s] + only(p, s, damping[s]);
      }
    }
    Slots inverse_pivots{};
    for (int p = 0; p < unknowns_; ++p) {
      const Slots pivot_column = Team::column(reduced_, p);
      const float inverse = 1 / pivot_column.get(p);
      Slots factors{};
      XF_FOR_SLOTS(s, unknowns_) {
        factors[s] = (only(p, s, pivot_column[s]) - pivot_column[s]) * inverse;
        inverse_pivots[s] += only(p, s, splat(inverse));
      }
      for (int q = p + 1; q <= unknowns_; ++q) {
        Slots& other = Team::column(reduced_, q);
        const float in_pivot_row = other.get(p);
        XF_FOR_SLOTS(s, unknowns_) other[s] = mul_add(factors[s], in_pivot_row, other[s]);
      }
    }
    Slots solution{};
    XF_FOR_SLOTS(s, unknowns_) solution[s] = Team::column(reduced_, unknowns_)[s] * inverse_pivots[s];
    return solution;
  }

 private:
  XF_INLINE static Value only(int slot, int step, Value x) {
    return lane_index(step) == static_cast<std::uint32_t>(slot) ? x : splat(0.0F);
  }

  // The products of three columns from p with kWidth rows from `others`, which count from q.
  template <int kWidth>
  XF_INLINE void multiply(int p, int q, StoredRow others) {
    Sum<1> sums[3 * kWidth];
    XF_FOR_STEPS(i, team_) {
      XF_UNROLL_FULLY
      for (int n = 0; n < 3 * kWidth; ++n) {
        sums[n].add_product(column(p + n % 3)[i], team_.stored_row(others, n / 3)[i]);
      }
    }
    XF_UNROLL_FULLY
    for (int n = 0; n < 3 * kWidth; ++n) {
      const float product = team_.total(sums[n]);
      Team::column(products_, q + n / 3).set(p + n % 3, product);
      if (kWidth == 3) Team::column(products_, p + n % 3).set(q + n / 3, product);
    }
  }

  Team& team_;
  StoredRow rows_;
  Slots* products_;  // of the columns with each other, and last with the target
  Slots* reduced_;
  int unknowns_ = 0;
};

}  // namespace XF_TARGET
}  // namespace fascicle::xfibres
