// Products in arrays that the caller owns: count, allocate, and fill. See docs/caller-arrays.md.
#pragma once

#include <rowmill/sparse/bsr_multiply.hpp>
#include <rowmill/sparse/multiply.hpp>
#include <rowmill/sparse/plan_values.hpp>

#include <cstdint>
#include <memory>
#include <ranges>
#include <type_traits>

namespace rowmill {
namespace spgemm {
class counted_result;
}

/// How a caller's arrays differ from the library's own.
struct array_layout {
  int base = 0;               ///< 0 or 1: the first offset, and the first column's index.
  bool column_major = false;  ///< Within each block.
};

/// Borrowed contiguous elements, to be written.
struct output_array : any_mutable_values {
  output_array() = default;
  output_array(const any_mutable_values& elements) : any_mutable_values{elements} {}

  template <class T>
  output_array(T* first, std::int64_t count, memory_kind place = memory_kind::host)
      : any_mutable_values{first, count, type_id_of<T>, place} {}

  template <class T, int Rank, class Space>
  output_array(const view<T, Rank, Space>& elements)
      : output_array{elements.data(), elements.size(), Space::kind} {}

  template <class T, int Rank, class Space>
  output_array(const array<T, Rank, Space>& elements) : output_array{elements.view()} {}

  /// From a `std::vector` or a `std::span`, say, on the host.
  template <std::ranges::borrowed_range Range>
    requires std::ranges::contiguous_range<Range> && (!detail::viewable<std::remove_cvref_t<Range>>)
  output_array(Range&& elements) : output_array{std::ranges::data(elements), std::ranges::ssize(elements)} {}
};

/// Where a result goes, in the executor's memory. Offsets and columns are int32 or int64. An array may be
/// longer than the result needs; the rest of it is not touched.
struct output_csr {
  output_array offsets{};
  output_array columns{};
  output_array values{};
  array_layout layout{};
};

/// What a result's arrays must hold: `rows + 1` offsets, `nnz` columns, and `values()` values.
struct result_shape {
  std::int64_t rows = 0;  ///< These three count blocks.
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  std::int64_t block_height = 1;
  std::int64_t block_width = 1;
  type_id value_type = type_id::none;

  [[nodiscard]] std::int64_t values() const {
    return value_type == type_id::none ? 0 : nnz * block_height * block_width;
  }
};

/// A product between its symbolic and its numeric phase. It borrows the operands, and all that the options
/// refer to, which must not change until it is filled or destroyed. Move-only.
class counted_product {
 public:
  explicit counted_product(std::unique_ptr<spgemm::counted_result> counted);
  counted_product(counted_product&&) noexcept;
  counted_product& operator=(counted_product&&) noexcept;
  ~counted_product();

  /// Exact, whatever the options.
  [[nodiscard]] const result_shape& shape() const { return shape_; }

  /// Writes what `multiply` or `triple_product` would return, and frees the workspace. It can be called once,
  /// but again after it has refused the arrays: those that are too short, of types too narrow for the result,
  /// or that overlap an operand. After another error their elements are unspecified.
  void fill(const output_csr& c);

 private:
  std::unique_ptr<spgemm::counted_result> counted_;
  result_shape shape_;
};

[[nodiscard]] counted_product count_product(const any_executor& exec, const any_csr_view& a,
                                            const any_csr_view& b, const multiply_options& options = {});
[[nodiscard]] counted_product count_product(const any_executor& exec, const any_bsr_view& a,
                                            const any_bsr_view& b, const bsr_multiply_options& options = {});

/// R·(A·P), where `std::nullopt` for R stands for Pᵀ.
[[nodiscard]] counted_product count_triple_product(const any_executor& exec, const optional_csr_view& r,
                                                   const any_csr_view& a, const any_csr_view& p,
                                                   const multiply_options& options = {});
[[nodiscard]] counted_product count_triple_product(const any_executor& exec, const optional_bsr_view& r,
                                                   const any_bsr_view& a, const any_bsr_view& p,
                                                   const bsr_multiply_options& options = {});

template <executor Executor, pattern_on<Executor> A, pattern_on<Executor> B>
[[nodiscard]] counted_product count_product(const Executor& exec, const A& a, const B& b,
                                            const multiply_options& options = {}) {
  return count_product(any_executor{exec}, a.erased(), b.erased(), options);
}

template <executor Executor, class A, class B>
  requires detail::block_factors<Executor, A, B>
[[nodiscard]] counted_product count_product(const Executor& exec, const A& a, const B& b,
                                            const bsr_multiply_options& options = {}) {
  return count_product(any_executor{exec}, detail::blocks_of(a), detail::blocks_of(b), options);
}

template <executor Executor, csr_on<Executor> A, csr_on<Executor> P>
[[nodiscard]] counted_product count_triple_product(const Executor& exec, const optional_csr_view& r,
                                                   const A& a, const P& p,
                                                   const multiply_options& options = {}) {
  return count_triple_product(any_executor{exec}, r, a.erased(), p.erased(), options);
}

template <executor Executor, class A, class P>
  requires detail::block_factors<Executor, A, P>
[[nodiscard]] counted_product count_triple_product(const Executor& exec, const optional_bsr_view& r,
                                                   const A& a, const P& p,
                                                   const bsr_multiply_options& options = {}) {
  return count_triple_product(any_executor{exec}, r, detail::blocks_of(a), detail::blocks_of(p), options);
}

/// An operand in another layout, as any call takes it. It copies the indices if their base is 1, and the
/// values if their blocks are column-major, and borrows the rest. Move-only.
class imported_matrix {
 public:
  /// The arrays lie in the executor's memory. Null values stay null, as a plan may take them.
  imported_matrix(const any_executor& exec, const any_bsr_view& arrays, array_layout layout);
  imported_matrix(const any_executor& exec, const any_csr_view& arrays, array_layout layout)
      : imported_matrix{exec, as_bsr(arrays), layout} {}

  [[nodiscard]] const any_bsr_view& blocks() const { return view_; }

  /// Refuses blocks larger than 1 x 1.
  [[nodiscard]] any_csr_view csr() const;

 private:
  buffer offsets_;
  buffer columns_;
  buffer values_;
  any_bsr_view view_;
};

namespace detail {

/// Refuses arrays in which such a result would overlap an operand with so many `numbers` in each entry.
void require_apart(const output_csr& c, const result_shape& shape, const any_csr_view& operand,
                   std::int64_t numbers, const char* name);

/// Turns so many blocks of one size from row-major to column-major. Blocks of `width` x `height` go back.
/// Only the constructor allocates.
class block_transposer {
 public:
  block_transposer(const any_executor& exec, const result_shape& blocks, bool works_in_place);

  void copy(const void* from, void* to) const { copy(from, to, blocks_.nnz); }
  void transpose_in_place(void* values) const;

  [[nodiscard]] std::size_t bytes() const { return scratch_.bytes(); }

 private:
  void copy(const void* from, void* to, std::int64_t count) const;

  any_executor exec_;
  result_shape blocks_;
  buffer scratch_;
};

}  // namespace detail
}  // namespace rowmill
