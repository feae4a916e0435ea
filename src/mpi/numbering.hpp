// Gives the global indices that a rank uses small numbers of its own, in the same order. That order is what
// keeps a product's terms in rising order of k.
#pragma once

#include <rowmill/core/buffer.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "mpi/kernels.hpp"

namespace rowmill::mpi {

/// Uninitialised int64 numbers in an executor's memory.
class number_array {
 public:
  number_array() = default;
  number_array(const any_executor& exec, std::int64_t size) : storage_{exec, size, sizeof(std::int64_t)} {}
  explicit number_array(buffer storage) : storage_{std::move(storage)} {}

  [[nodiscard]] std::int64_t* data() const { return static_cast<std::int64_t*>(storage_.data()); }
  [[nodiscard]] std::int64_t size() const {
    return static_cast<std::int64_t>(storage_.bytes() / sizeof(std::int64_t));
  }
  [[nodiscard]] index_list list() const { return {{data()}, size()}; }
  [[nodiscard]] row_list rows() const { return {data(), size()}; }
  [[nodiscard]] buffer release() && { return std::move(storage_); }

 private:
  buffer storage_;
};

number_array copy_of(const any_executor& exec, const number_array& numbers);

/// `first`, `first + 1`, ...
number_array counting_from(const any_executor& exec, std::int64_t first, std::int64_t count);

void add_to_each(const any_executor& exec, std::int64_t* numbers, std::int64_t count, std::int64_t constant);

/// Turns lengths, and one more number that is not read, into offsets.
void lengths_to_offsets(const any_executor& exec, const number_array& lengths);

/// The offsets of a matrix that has only these rows.
number_array offsets_of_rows(const any_executor& exec, const any_csr_view& matrix, row_list rows);

/// Brings the numbers at some positions to the host.
std::vector<std::int64_t> numbers_at(const any_executor& exec, const number_array& numbers,
                                     std::span<const std::int64_t> positions);

/// How many of the rising numbers lie below each key.
std::vector<std::int64_t> counts_below(const any_executor& exec, index_list numbers,
                                       std::span<const std::int64_t> keys);

inline index_list columns_in(const any_csr_view& matrix) { return {sparse::columns_of(matrix), matrix.nnz}; }

/// The distinct indices that lie outside a range, rising.
number_array labels_outside(const any_executor& exec, index_list indices, index_range range);

struct numbering {
  /// Indices that are likely to be common lie in `owned`. The ranks are at least as wide as `rank_type`.
  numbering(const any_executor& exec, index_list indices, index_range owned, type_id rank_type);

  /// Of a matrix's columns. If most of them lie in `owned`, all of that range gets labels, used or not, and
  /// only the other columns are looked up. There are never more labels than entries.
  numbering(const any_executor& exec, const any_csr_view& matrix, index_range owned, type_id rank_type);

  /// The most that one holds, even while it is made.
  static std::size_t max_bytes(const any_executor& exec, std::int64_t indices);

  /// The matrix whose columns were numbered, with the ranks in their place.
  [[nodiscard]] any_csr_view applied_to(any_csr_view matrix) const;

  [[nodiscard]] sparse::index_reader reader() const { return {ranks.data(), type}; }

  number_array labels;     ///< The distinct indices, rising.
  std::int64_t count = 0;  ///< Of labels.
  buffer ranks;            ///< Each index's position among them.
  type_id type = type_id::none;
};

/// The entries of a matrix that lie outside some columns.
struct outside_entries {
  /// Only counts them.
  outside_entries(const any_executor& exec, const any_csr_view& matrix, index_range columns);

  /// Finds their places, and numbers their columns.
  numbering locate(const any_executor& exec, const any_csr_view& matrix);

  index_range inside;
  number_array offsets;  ///< As if they were a matrix of their own.
  std::int64_t count;
  number_array places{};
};

}  // namespace rowmill::mpi
