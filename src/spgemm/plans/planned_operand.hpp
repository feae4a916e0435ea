// What a plan keeps of one operand: its pattern, and the way from the caller's values to prepared ones.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "spgemm/plans/kernels.hpp"

namespace rowmill::spgemm {

/// A copy of a checked pattern, and its sorted form if that differs.
class stored_pattern {
 public:
  stored_pattern(const any_executor& exec, const any_csr_view& matrix);

  /// The most that one holds, even while it is made.
  static std::size_t most_bytes(const any_executor& exec, const any_csr_view& matrix);

  [[nodiscard]] any_csr_view given() const { return given_; }
  [[nodiscard]] any_csr_view sorted() const { return sorted_ ? *sorted_ : given_; }

  /// From the values of `given` to those of `sorted`.
  [[nodiscard]] value_map map() const;

 private:
  any_csr given_;
  std::optional<any_csr> sorted_;
  std::optional<any_csr> groups_;  // A row for each sorted entry, which lists the given ones.
};

/// Brings an operand's values into prepared form at each run.
class value_stage {
 public:
  value_stage() = default;

  /// Borrows the map's arrays. Holds room for the values only if the map changes them.
  value_stage(const any_executor& exec, const value_map& map, type_id type);

  [[nodiscard]] const void* prepared(const any_executor& exec, const void* given) const;

 private:
  value_map map_;
  type_id type_ = type_id::none;
  buffer values_;
};

inline std::size_t bytes_of_numbers(std::int64_t count) {
  return static_cast<std::size_t>(count) * sizeof(std::int64_t);
}

/// The bytes of a copy of the pattern.
std::size_t pattern_bytes(const any_csr_view& matrix);

/// The columns that occur among `count`, as the one row of a graph.
any_csr distinct_columns(const any_executor& exec, sparse::index_reader columns, std::int64_t count,
                         std::int64_t cols);

inline column_labels labels_in(const any_csr_view& row) { return {row.columns, row.column_type, row.nnz}; }

}  // namespace rowmill::spgemm
