// Block CSR matrices whose types are known only at run time, in the layout of SciPy's BSR: a graph, and a
// dense block for each of its entries. The typed classes of bsr.hpp are shells over these.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstdint>
#include <utility>

namespace rowmill {

/// Borrowed arrays. Blocks follow each other in the order of the graph's entries, and each is row-major.
struct any_bsr_view {
  any_csr_view graph{};  ///< Counts block rows and block columns. Its own values are ignored.
  std::int64_t block_height = 1;
  std::int64_t block_width = 1;
  const void* values = nullptr;  ///< In the graph's memory.
  type_id value_type = type_id::none;
  summed_repeat summed{};  ///< In numbers, not in blocks.

  /// In numbers, not in blocks.
  [[nodiscard]] std::int64_t rows() const noexcept { return graph.rows * block_height; }
  [[nodiscard]] std::int64_t cols() const noexcept { return graph.cols * block_width; }
  [[nodiscard]] std::int64_t nnz() const noexcept { return graph.nnz * block_height * block_width; }
};

/// The parts of an owner.
struct any_bsr_arrays {
  any_csr graph;
  std::int64_t block_height = 1;
  std::int64_t block_width = 1;
  buffer values{};
  type_id value_type = type_id::none;
  summed_repeat summed{};
};

/// Owns a block matrix. Its pattern never changes.
class any_bsr {
 public:
  /// Empty: 0 x 0, with no arrays, to be assigned later.
  any_bsr() = default;

  /// The same, with the types of an empty CSR matrix.
  static any_bsr empty_like(const any_csr_view& types) noexcept {
    any_bsr result;
    result.arrays_.graph = {{.column_type = types.column_type, .memory = types.memory}, structure::unchecked};
    result.arrays_.value_type = types.value_type;
    return result;
  }

  /// Refuses values that are not exactly one block for each entry.
  explicit any_bsr(any_bsr_arrays&& arrays);

  /// A move leaves `other` empty, with its types.
  any_bsr(any_bsr&& other) noexcept : arrays_{std::move(other).release()} {}
  any_bsr& operator=(any_bsr&& other) noexcept {
    arrays_ = std::move(other).release();
    return *this;
  }
  any_bsr(const any_bsr&) = delete;
  any_bsr& operator=(const any_bsr&) = delete;
  ~any_bsr() = default;

  [[nodiscard]] any_bsr_view view() const noexcept {
    return {arrays_.graph.view(),  arrays_.block_height, arrays_.block_width,
            arrays_.values.data(), arrays_.value_type,   arrays_.summed};
  }
  operator any_bsr_view() const noexcept { return view(); }

  [[nodiscard]] void* values() noexcept { return arrays_.values.data(); }

  /// Gives the arrays up, and leaves the matrix empty.
  [[nodiscard]] any_bsr_arrays release() && noexcept {
    return {std::move(arrays_.graph),
            std::exchange(arrays_.block_height, 1),
            std::exchange(arrays_.block_width, 1),
            std::move(arrays_.values),
            arrays_.value_type,
            std::exchange(arrays_.summed, {})};
  }

 private:
  any_bsr_arrays arrays_;
};

/// Copies a matrix into the executor's memory, with int64 offsets. An unchecked one is checked.
[[nodiscard]] any_bsr copy_to(const any_executor& exec, const any_bsr_view& matrix);

/// Copies a matrix from the executor's memory to the host, in the order of the executor's stream.
[[nodiscard]] any_bsr copy_to_host(const any_executor& exec, const any_bsr_view& matrix);

}  // namespace rowmill
