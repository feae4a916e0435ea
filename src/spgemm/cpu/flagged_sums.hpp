// One row of a product in one phase, by a dense accumulator. Each column has a sum and a flag, and the flags
// are read back in order.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sparse/raw_arrays.hpp"
#include "spgemm/cpu/sums.hpp"

namespace rowmill::spgemm::cpu {

/// One thread's sums and flags. They must be cleared once, and then stay so from row to row.
class flagged_sums {
 public:
  /// Of the memory that it borrows, in whole cache lines.
  static std::size_t bytes_for(const window_patterns& window);

  /// The window's half is slanted, even if that has all columns.
  flagged_sums(const window_patterns& window, const window_values& values, vector_level level, void* memory);

  void clear() const;

  /// Sums a row's entries within the half, and returns a range that holds them. One of the two functions that
  /// take entries must follow, with the thread bound to the semiring's operators as it is here.
  [[nodiscard]] column_range add_row(std::int64_t row) const;

  /// Forgets the entries in some columns, which may lie outside B.
  void drop(sparse::index_reader columns, std::int64_t first, std::int64_t end) const;

  /// Writes the entries, and returns how many there are. `columns` has room for `overrun` more.
  std::int64_t take(column_range range, std::int32_t* columns, void* values) const;

  /// The same for those in some sorted columns of B alone.
  std::int64_t take(column_range range, sparse::index_reader wanted, std::int64_t first, std::int64_t end,
                    std::int32_t* columns, void* values) const;

 private:
  template <class Semiring, bool HasValues>
  static column_range add_terms(const flagged_sums& own, std::int64_t row, column_range range);

  window_patterns window_;
  window_values values_;
  vector_level level_;
  sum_leaves leaves_;
  std::size_t value_bytes_;
  std::byte* sums_;
  std::uint8_t* flags_;
  column_range (*add_terms_)(const flagged_sums&, std::int64_t, column_range);
};

}  // namespace rowmill::spgemm::cpu
