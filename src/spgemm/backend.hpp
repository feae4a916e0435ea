// The one seam of the product. A back end computes one window of C into storage that it is given; the
// driver prepares the operands, cuts the windows and owns the result.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/core/macros.hpp>
#include <rowmill/core/types.hpp>
#include <rowmill/sparse/semiring.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>

#include "spgemm/column_band.hpp"

namespace rowmill::spgemm {

/// The window's rows of A. Terms are added in the stored order of these entries.
struct left_pattern {
  std::int64_t rows = 0;
  std::int64_t nnz = 0;                   ///< In these rows, or more: it only steers choices.
  const std::int64_t* offsets = nullptr;  ///< Positions in all of A's arrays, so the first need not be 0.
  const void* columns = nullptr;
  bool wide_columns = false;  ///< int64, not int32.

  /// The row of B that an entry names.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t column(std::int64_t entry) const {
    return wide_columns ? static_cast<const std::int64_t*>(columns)[entry]
                        : static_cast<const std::int32_t*>(columns)[entry];
  }
};

/// The window's columns of B, as a matrix of their own: offsets from 0, rows sorted and free of repeats.
/// The driver narrows or renumbers wider columns, keeping their order, so `cols` is at most INT32_MAX.
struct right_pattern {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  const std::int64_t* offsets = nullptr;
  const std::int32_t* columns = nullptr;
};

struct window_patterns {
  left_pattern a;
  right_pattern b;
  type_id value_type = type_id::none;  ///< The result's; `none` for the pattern alone.
  semiring_kind semiring = semiring_kind::plus_times;
  column_band half{};  ///< If it is slanted, `analyse` computes only the entries within it.

  [[nodiscard]] ROWMILL_FUNCTION bool is_halved() const { return half.slanted; }
};

/// The operands' values, at the positions that their offsets give. Null if the semiring reads none.
struct window_values {
  const void* a = nullptr;
  const void* b = nullptr;
};

/// Where the window goes: row i takes positions offsets[i] to offsets[i + 1] of `columns` and `values`.
struct window_storage {
  const std::int64_t* offsets = nullptr;  ///< What `count` wrote, or that plus a constant.
  void* columns = nullptr;                ///< In the numbering of `right_pattern`.
  bool wide_columns = false;              ///< int64, not int32.
  void* values = nullptr;
};

struct window_size {
  std::int64_t products = 0;  ///< Of the whole window, even if it is halved.
  std::int64_t nnz = 0;
};

/// What a back end learnt about one window. It borrows the patterns, and allocates only scratch.
class window_product {
 public:
  window_product() = default;
  window_product(const window_product&) = delete;
  window_product& operator=(const window_product&) = delete;
  virtual ~window_product() = default;

  /// Writes the window's `rows + 1` offsets, from 0. Called once, first.
  virtual window_size count(std::int64_t* offsets) = 0;

  /// Writes columns and values; columns alone if `c.values` is null.
  /// Scratch may now grow to `scratch_bytes` in all, which is no less than before.
  virtual void fill(const window_values& values, const window_storage& c, std::size_t scratch_bytes) = 0;

  /// Writes values alone, for columns that `fill` wrote earlier. It allocates nothing and waits for nothing.
  virtual void refill(const window_values& values, const window_storage& c) = 0;
};

/// What a back end needs for a window. It depends on the sizes alone, and reads no array.
struct window_needs {
  std::size_t least_scratch_bytes = 0;
  std::int64_t most_rows = 0;       ///< Of A, in one window.
  std::int64_t most_b_entries = 0;  ///< In one window's columns.
};

window_needs needs_of(const cpu_executor& exec, const window_patterns& window);
window_needs needs_of(const cuda_executor& exec, const window_patterns& window);

/// Starts on a window with at least one row. The back end never holds more than `scratch_bytes`, which is at
/// least what it needs, and takes all of it from the executor's resource; more scratch buys speed.
std::unique_ptr<window_product> analyse(const cpu_executor& exec, const window_patterns& window,
                                        std::size_t scratch_bytes);
std::unique_ptr<window_product> analyse(const cuda_executor& exec, const window_patterns& window,
                                        std::size_t scratch_bytes);

}  // namespace rowmill::spgemm
