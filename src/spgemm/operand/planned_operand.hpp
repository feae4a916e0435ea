// What a plan keeps of one operand: its pattern, and the way from the caller's values to prepared ones. The
// pattern goes through the usual preparation with its entries' positions in place of values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "spgemm/kernels.hpp"
#include "spgemm/problem.hpp"

namespace rowmill::spgemm {

/// Says which of the caller's values make up each prepared entry.
struct value_map {
  std::int64_t count = 0;  ///< Of prepared entries.

  /// Each one's entry of the sorted matrix, times the parts of a block, plus its part. Null if its own
  /// number.
  const std::int64_t* sorted_at = nullptr;

  /// For each sorted entry, the caller's entries, rising; null if the caller's matrix is the sorted one.
  const std::int64_t* group_offsets = nullptr;
  const std::int64_t* group_entries = nullptr;

  block_size given{};
  block_size part{};  ///< What the blocks are cut into, before any transpose.
  bool transposed = false;
  bool conjugate = false;
  repeats_kind repeats = repeats_kind::unspecified;
  bool is_unsigned = false;
};

/// Where the entries of a sorted D go. Each has so many `numbers`.
struct addend_map {
  std::int64_t count = 0;
  std::int64_t numbers = 1;
  const std::int64_t* in_result = nullptr;   ///< Absent if the entry is masked away.
  const std::int64_t* in_product = nullptr;  ///< Absent if the entry has no term.
  addition_kind addition = addition_kind::plus;
};

template <class Executor>
struct value_kernels {
  const Executor& exec;

  // These two allocate nothing and wait for nothing.

  /// It lowers `first_overflow` to the caller's first entry of any integer repeats whose sum does not fit.
  void gather(const value_map& map, type_id type, const void* given, void* prepared,
              std::int64_t* first_overflow) const;
  void add_addend(const addend_map& map, type_id type, const sparse::factor& beta, const void* addend,
                  void* result) const;

  /// Writes, in the executor's memory, the least row that differs, or INT64_MAX. `given` has the sizes of
  /// `known`, but may be broken.
  void find_changed_row(const any_csr_view& given, const labelled_rows& known, std::int64_t* row) const;
};

/// How a product uses an operand.
struct operand_use {
  block_size part{};  ///< Cutting blocks adds no entry, so the bits stay.
  bool transposed = false;
  bool conjugate = false;
};

class planned_operand {
 public:
  /// Copies a checked pattern, unless it `borrows` it or shares that of `alias`.
  planned_operand(const any_executor& exec, const matrix& given, operand_use use, bool borrows,
                  const planned_operand* alias = nullptr);

  /// The most that one holds, even while it is made, and an upper bound on the sizes of its `graph`.
  static std::size_t max_bytes(const any_executor& exec, const matrix& given, operand_use use, type_id type,
                               bool borrows, bool shares_pattern = false);
  static any_csr_view graph_shape(const matrix& given, operand_use use);

  /// The caller's pattern, as it is stored.
  [[nodiscard]] const matrix& given() const { return given_; }

  /// A place where it repeats an entry, if there is one.
  [[nodiscard]] summed_repeat find_repeat(const any_executor& exec) const;

  /// Sorted and cut, with positions for values if they are to move. It is to be prepared and then bound.
  [[nodiscard]] const any_csr_view& graph() const { return graph_; }
  void bind(const any_executor& exec, const any_csr_view& prepared, type_id type,
            const multiply_options& options);

  /// The prepared values. It allocates nothing and waits for nothing.
  [[nodiscard]] const void* prepare(const any_executor& exec, const void* values,
                                    std::int64_t* first_overflow) const;

 private:
  struct stored_pattern;

  std::shared_ptr<const stored_pattern> pattern_;
  matrix given_;
  operand_use use_;
  any_csr_arrays parts_{};
  any_csr_view graph_{};
  value_map map_{};
  type_id type_ = type_id::none;
  buffer values_{};
};

[[noreturn]] void fail_repeat_overflow(const char* name, std::int64_t entry);

}  // namespace rowmill::spgemm
