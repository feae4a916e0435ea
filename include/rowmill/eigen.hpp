// Products of Eigen's sparse matrices, written straight into one. Needs Eigen 3.4 or later; see
// docs/eigen.md.
#pragma once

#include <sys/mman.h>

#include <rowmill/sparse/caller_arrays.hpp>
#include <rowmill/sparse/check.hpp>

#include <Eigen/SparseCore>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace rowmill::eigen {

/// The `Eigen::SparseMatrix` with the scalar, the order and the index of an expression.
template <class Matrix>
using plain_matrix =
    Eigen::SparseMatrix<typename Matrix::Scalar, Matrix::IsRowMajor ? Eigen::RowMajor : Eigen::ColMajor,
                        typename Matrix::StorageIndex>;

namespace detail {
using namespace rowmill::detail;  // Which this namespace would otherwise hide.

/// By size, since `long long` is not `std::int64_t`.
template <class Index>
constexpr type_id index_type_of() {
  static_assert(std::is_integral_v<Index> && (sizeof(Index) == 4 || sizeof(Index) == 8),
                "the matrix's StorageIndex must have 32 or 64 bits");
  return sizeof(Index) == 4 ? type_id::int32 : type_id::int64;
}

/// CSR arrays, which stand for their transpose if they are those of a column-major matrix.
struct factor {
  any_csr_view arrays;
  bool is_transposed;

  [[nodiscard]] std::int64_t rows() const { return is_transposed ? arrays.cols : arrays.rows; }
  [[nodiscard]] std::int64_t cols() const { return is_transposed ? arrays.rows : arrays.cols; }
  [[nodiscard]] factor transposed() const { return {arrays, !is_transposed}; }
};

template <class Compressed>
any_csr_view arrays_of(const Compressed& matrix) {
  static_assert(matrix_value<typename Compressed::Scalar>,
                "the scalar must be float, double, their complex or int64");
  constexpr type_id index_type = index_type_of<typename Compressed::StorageIndex>();
  const auto* offsets = matrix.outerIndexPtr();
  return {matrix.outerSize(),
          matrix.innerSize(),
          offsets != nullptr ? offsets[matrix.outerSize()] : 0,
          offsets,
          matrix.innerIndexPtr(),
          matrix.valuePtr(),
          index_type,
          index_type,
          type_id_of<typename Compressed::Scalar>};
}

/// Borrows a compressed matrix, or its map or transpose. Any other expression is evaluated.
template <class Matrix>
class operand {
 public:
  explicit operand(const Matrix& matrix) {
    if constexpr (std::is_base_of_v<Eigen::SparseCompressedBase<Matrix>, Matrix> &&
                  !Matrix::IsVectorAtCompileTime) {
      const auto* offsets = matrix.outerIndexPtr();
      if (matrix.isCompressed() && offsets != nullptr && offsets[0] == 0) {
        arrays_ = arrays_of(matrix);
        return;
      }
    }
    evaluated_ = matrix;
    evaluated_.makeCompressed();
    arrays_ = arrays_of(evaluated_);
  }
  operand(const operand&) = delete;
  operand& operator=(const operand&) = delete;
  ~operand() = default;

  [[nodiscard]] factor get() const { return {arrays_, !Matrix::IsRowMajor}; }

 private:
  plain_matrix<Matrix> evaluated_;
  any_csr_view arrays_;
};

struct named_factor {
  const char* name;
  factor matrix;
};

inline void require_inner_sizes(named_factor a, named_factor b) {
  const auto [left_name, left] = a;
  const auto [right_name, right] = b;
  if (left.cols() == right.rows()) return;
  fail(error_kind::invalid_argument, "cannot multiply ", left.rows(), " x ", left.cols(), " by ",
       right.rows(), " x ", right.cols(), ": ", left_name, " has ", left.cols(),
       left.cols() == 1 ? " column, " : " columns, ", right_name, " has ", right.rows(),
       right.rows() == 1 ? " row" : " rows");
}

/// Runs `work`. The library knows only the CSR arrays that it gets, and in its own order, so a matrix that it
/// refuses is checked again as the caller gave it.
template <class Work>
auto blaming_given(const cpu_executor& cpu, std::initializer_list<named_factor> given, Work work) {
  try {
    return work();
  } catch (const error& failure) {
    if (failure.kind() != error_kind::invalid_matrix) throw;
    for (const auto& [name, matrix] : given) {
      try {
        check_as(cpu, matrix.arrays, {.by_columns = matrix.is_transposed});
      } catch (const error& cause) {
        fail(cause.kind(), operand_field(name), ": ", cause);
      }
    }
    throw;
  }
}

/// An error of the CSR product that stands for `names[0]`·`names[1]`, or for its transpose, with the caller's
/// operands and positions.
inline error restated(const error& failure, std::array<const char*, 2> names, bool transposed) {
  const std::string_view text = failure.what();
  phrase whole;
  std::size_t done = 0;
  for (const error_field& found : failure.fields()) {
    phrase words = field(found.kind, text.substr(found.begin, found.size), found.name(), found.value());
    if (found.kind == field_kind::operand) {
      words = operand_field(names[(found.name() == "A") == transposed ? 1 : 0]);
    } else if (found.kind == field_kind::position) {
      words = position_field(found.name(), transposed ? found.column : found.row,
                             transposed ? found.row : found.column);
    }
    whole = compose(whole, text.substr(done, found.begin - done), words);
    done = found.begin + found.size;
  }
  whole = compose(whole, text.substr(done));
  return {failure.kind(), whole.text, whole.fields};
}

/// Calls `use(a, b, options)` for the product in CSR, or for its transpose, Bᵀ·Aᵀ, which has the same bits.
template <class Use>
auto with_csr_product(named_factor a, named_factor b, bool transposed, Use use) {
  const factor left = transposed ? b.matrix.transposed() : a.matrix;
  const factor right = transposed ? a.matrix.transposed() : b.matrix;
  try {
    return use(left.arrays, right.arrays,
               multiply_options{.transpose_a = left.is_transposed, .transpose_b = right.is_transposed});
  } catch (const error& failure) {
    throw restated(failure, {a.name, b.name}, transposed);
  }
}

/// Eigen's allocator leaves the first touch of each small page to the product, which can take as long again.
inline void advise_huge_pages(void* data, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (std::align(huge_page, huge_page, data, bytes) != nullptr)
    madvise(data, bytes - (bytes % huge_page), MADV_HUGEPAGE);
}

template <class Result>
Result filled(counted_product counted) {
  using index = typename Result::StorageIndex;
  const auto [outer, inner, nnz, height, width, type] = counted.shape();
  if (height * width != 1)
    fail(error_kind::invalid_argument, "an Eigen matrix cannot hold a product of blocks");
  if (std::max({outer, inner, nnz}) > std::numeric_limits<index>::max()) {
    fail(error_kind::overflow, "the product has ", nnz, " entries, in ", outer, " lines of ", inner,
         ", which the result's StorageIndex cannot hold: ask for a result with 64-bit indices");
  }
  Result c(Result::IsRowMajor ? outer : inner, Result::IsRowMajor ? inner : outer);
  c.resizeNonZeros(nnz);
  advise_huge_pages(c.innerIndexPtr(), nnz * sizeof(index));
  advise_huge_pages(c.valuePtr(), nnz * sizeof(typename Result::Scalar));
  counted.fill({any_mutable_values{c.outerIndexPtr(), outer + 1, index_type_of<index>()},
                any_mutable_values{c.innerIndexPtr(), nnz, index_type_of<index>()},
                {c.valuePtr(), nnz}});
  return c;
}

template <class Result>
Result product(const cpu_executor& cpu, named_factor a, named_factor b) {
  return with_csr_product(a, b, !Result::IsRowMajor, [&](const auto&... arguments) {
    return filled<Result>(count_product(any_executor{cpu}, arguments...));
  });
}

template <class Result>
Result triple(const cpu_executor& cpu, named_factor r, named_factor a, named_factor p) {
  require_inner_sizes(a, p);
  require_inner_sizes(r, a);
  const bool transposed = a.matrix.is_transposed;
  return blaming_given(cpu, {a, p, r}, [&] {
    const any_csr ap = [&] {
      try {
        return with_csr_product(a, p, transposed, [&](const auto&... arguments) {
          return rowmill::multiply(any_executor{cpu}, arguments...);
        });
      } catch (const error& failure) {
        fail(failure.kind(), "in A·P, ", failure);
      }
    }();
    return product<Result>(cpu, r, {"A·P", {ap, transposed}});
  });
}

template <class Asked, class Like>
using result = std::conditional_t<std::is_void_v<Asked>, plain_matrix<Like>, Asked>;

template <class First, class... Others>
void require_one_scalar() {
  static_assert((std::is_same_v<typename First::Scalar, typename Others::Scalar> && ...),
                "the operands and the result must have one scalar type: convert with cast<Scalar>()");
}

template <class Matrix>
inline constexpr bool is_map = false;
template <class Matrix, int Options, class Stride>
inline constexpr bool is_map<Eigen::Map<Matrix, Options, Stride>> = true;

}  // namespace detail

/// A·B, compressed and sorted, with the bits of `rowmill::multiply`. The result is a `Result`, or else has
/// A's order and index. Entries that cancel are stored, as they are by Eigen.
template <class Result = void, class A, class B>
[[nodiscard]] detail::result<Result, A> multiply(const Eigen::SparseMatrixBase<A>& a,
                                                 const Eigen::SparseMatrixBase<B>& b,
                                                 const cpu_executor& cpu = {}) {
  detail::require_one_scalar<detail::result<Result, A>, A, B>();
  const detail::operand<A> left{a.derived()};
  const detail::operand<B> right{b.derived()};
  const detail::named_factor first{"A", left.get()};
  const detail::named_factor second{"B", right.get()};
  detail::require_inner_sizes(first, second);
  return detail::blaming_given(
      cpu, {first, second}, [&] { return detail::product<detail::result<Result, A>>(cpu, first, second); });
}

/// R·(A·P), likewise.
template <class Result = void, class R, class A, class P>
[[nodiscard]] detail::result<Result, A> triple_product(const Eigen::SparseMatrixBase<R>& r,
                                                       const Eigen::SparseMatrixBase<A>& a,
                                                       const Eigen::SparseMatrixBase<P>& p,
                                                       const cpu_executor& cpu = {}) {
  detail::require_one_scalar<detail::result<Result, A>, R, A, P>();
  return detail::triple<detail::result<Result, A>>(cpu, {"R", detail::operand<R>{r.derived()}.get()},
                                                   {"A", detail::operand<A>{a.derived()}.get()},
                                                   {"P", detail::operand<P>{p.derived()}.get()});
}

/// Pᵀ·(A·P), where P is not conjugated.
template <class Result = void, class A, class P>
[[nodiscard]] detail::result<Result, A> triple_product(const Eigen::SparseMatrixBase<A>& a,
                                                       const Eigen::SparseMatrixBase<P>& p,
                                                       const cpu_executor& cpu = {}) {
  detail::require_one_scalar<detail::result<Result, A>, A, P>();
  const detail::operand<P> right{p.derived()};
  return detail::triple<detail::result<Result, A>>(cpu, {"Pᵀ", right.get().transposed()},
                                                   {"A", detail::operand<A>{a.derived()}.get()},
                                                   {"P", right.get()});
}

/// The arrays of a compressed row-major matrix, or of a `Map` of one, for any of the library's calls. The
/// view borrows them: it lasts until the matrix is destroyed, assigned to or given another pattern.
template <class Matrix>
[[nodiscard]] any_csr_view view_of(Matrix&& matrix) {
  using plain = std::remove_cvref_t<Matrix>;
  constexpr bool has_arrays = detail::is_map<plain> || std::is_base_of_v<plain_matrix<plain>, plain>;
  static_assert(has_arrays, "view_of takes a SparseMatrix or a Map: assign the expression to a matrix first");
  static_assert(
      plain::IsRowMajor != 0,
      "view_of takes a row-major matrix: assign this one to a SparseMatrix<Scalar, RowMajor> first");
  static_assert(!has_arrays || detail::is_map<plain> || std::is_lvalue_reference_v<Matrix>,
                "the view of a temporary matrix would dangle: keep the matrix in a variable");
  if constexpr (has_arrays) {
    if (!matrix.isCompressed())
      detail::fail(error_kind::invalid_argument,
                   "the matrix has gaps between its rows: call makeCompressed()");
    return detail::arrays_of(matrix);
  } else {
    return {};
  }
}

/// Fills a row-major matrix with a CSR product that the CPU has counted, with any options.
template <class Scalar, class Index = int>
[[nodiscard]] Eigen::SparseMatrix<Scalar, Eigen::RowMajor, Index> fill(counted_product counted) {
  return detail::filled<Eigen::SparseMatrix<Scalar, Eigen::RowMajor, Index>>(std::move(counted));
}

}  // namespace rowmill::eigen
