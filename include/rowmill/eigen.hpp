// Products of Eigen's sparse matrices, written straight into one. Needs Eigen 3.4 or later; see
// docs/eigen.md.
#pragma once

#include <sys/mman.h>

#include <rowmill/sparse/caller_arrays.hpp>

#include <Eigen/SparseCore>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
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

/// Borrows a compressed matrix, or its map or transpose. Any other expression is evaluated.
template <class Matrix>
class operand {
  static_assert(matrix_value<typename Matrix::Scalar>,
                "the scalar must be float, double, their complex or int64");

 public:
  explicit operand(const Matrix& matrix) {
    if constexpr (std::is_base_of_v<Eigen::SparseCompressedBase<Matrix>, Matrix> &&
                  !Matrix::IsVectorAtCompileTime) {
      const auto* offsets = matrix.outerIndexPtr();
      if (matrix.isCompressed() && offsets != nullptr && offsets[0] == 0) {
        borrow(matrix);
        return;
      }
    }
    evaluated_ = matrix;
    evaluated_.makeCompressed();
    borrow(evaluated_);
  }
  operand(const operand&) = delete;
  operand& operator=(const operand&) = delete;
  ~operand() = default;

  [[nodiscard]] factor get() const { return {arrays_, !Matrix::IsRowMajor}; }

 private:
  template <class Compressed>
  void borrow(const Compressed& matrix) {
    constexpr type_id index_type = index_type_of<typename Matrix::StorageIndex>();
    arrays_ = {matrix.outerSize(),
               matrix.innerSize(),
               matrix.outerIndexPtr()[matrix.outerSize()],
               matrix.outerIndexPtr(),
               matrix.innerIndexPtr(),
               matrix.valuePtr(),
               index_type,
               index_type,
               type_id_of<typename Matrix::Scalar>};
  }

  plain_matrix<Matrix> evaluated_;
  any_csr_view arrays_;
};

inline void require_inner_sizes(const char* left_name, factor left, const char* right_name, factor right) {
  if (left.cols() == right.rows()) return;
  fail(error_kind::invalid_argument, "cannot multiply ", left.rows(), " x ", left.cols(), " by ",
       right.rows(), " x ", right.cols(), ": ", left_name, " has ", left.cols(), " columns, ", right_name,
       " has ", right.rows(), " rows");
}

/// Calls `use(a, b, options)` for the product in CSR, or for its transpose, Bᵀ·Aᵀ, which has the same bits.
template <class Use>
auto with_csr_product(factor a, factor b, bool transposed, Use use) {
  const factor left = transposed ? b.transposed() : a;
  const factor right = transposed ? a.transposed() : b;
  return use(left.arrays, right.arrays,
             multiply_options{.transpose_a = left.is_transposed, .transpose_b = right.is_transposed});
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
Result product(const cpu_executor& cpu, factor a, factor b) {
  return filled<Result>(with_csr_product(a, b, !Result::IsRowMajor, [&](const auto&... arguments) {
    return count_product(any_executor{cpu}, arguments...);
  }));
}

template <class Result>
Result triple(const cpu_executor& cpu, factor r, factor a, factor p) {
  require_inner_sizes("A", a, "P", p);
  require_inner_sizes("R", r, "A", a);
  const any_csr ap = with_csr_product(a, p, a.is_transposed, [&](const auto&... arguments) {
    return rowmill::multiply(any_executor{cpu}, arguments...);
  });
  return product<Result>(cpu, r, {ap, a.is_transposed});
}

template <class Asked, class Like>
using result = std::conditional_t<std::is_void_v<Asked>, plain_matrix<Like>, Asked>;

template <class First, class... Others>
concept one_scalar = (std::is_same_v<typename First::Scalar, typename Others::Scalar> && ...);

}  // namespace detail

/// A·B, compressed and sorted, with the bits of `rowmill::multiply`. The result is a `Result`, or else has
/// A's order and index. Entries that cancel are stored, as they are by Eigen.
template <class Result = void, class A, class B>
  requires detail::one_scalar<detail::result<Result, A>, A, B>
[[nodiscard]] detail::result<Result, A> multiply(const Eigen::SparseMatrixBase<A>& a,
                                                 const Eigen::SparseMatrixBase<B>& b,
                                                 const cpu_executor& cpu = {}) {
  const detail::operand<A> left{a.derived()};
  const detail::operand<B> right{b.derived()};
  detail::require_inner_sizes("A", left.get(), "B", right.get());
  return detail::product<detail::result<Result, A>>(cpu, left.get(), right.get());
}

/// R·(A·P), likewise.
template <class Result = void, class R, class A, class P>
  requires detail::one_scalar<detail::result<Result, A>, R, A, P>
[[nodiscard]] detail::result<Result, A> triple_product(const Eigen::SparseMatrixBase<R>& r,
                                                       const Eigen::SparseMatrixBase<A>& a,
                                                       const Eigen::SparseMatrixBase<P>& p,
                                                       const cpu_executor& cpu = {}) {
  return detail::triple<detail::result<Result, A>>(cpu, detail::operand<R>{r.derived()}.get(),
                                                   detail::operand<A>{a.derived()}.get(),
                                                   detail::operand<P>{p.derived()}.get());
}

/// Pᵀ·(A·P), where P is not conjugated.
template <class Result = void, class A, class P>
  requires detail::one_scalar<detail::result<Result, A>, A, P>
[[nodiscard]] detail::result<Result, A> triple_product(const Eigen::SparseMatrixBase<A>& a,
                                                       const Eigen::SparseMatrixBase<P>& p,
                                                       const cpu_executor& cpu = {}) {
  const detail::operand<P> right{p.derived()};
  return detail::triple<detail::result<Result, A>>(cpu, right.get().transposed(),
                                                   detail::operand<A>{a.derived()}.get(), right.get());
}

/// The arrays of a compressed row-major matrix, for any of the library's calls.
template <class Scalar, class Index>
[[nodiscard]] any_csr_view view_of(const Eigen::SparseMatrix<Scalar, Eigen::RowMajor, Index>& matrix) {
  if (!matrix.isCompressed())
    detail::fail(error_kind::invalid_argument, "the matrix has gaps between its rows: call makeCompressed()");
  return detail::operand{matrix}.get().arrays;
}

/// Fills a row-major matrix with a CSR product that the CPU has counted, with any options.
template <class Scalar, class Index = int>
[[nodiscard]] Eigen::SparseMatrix<Scalar, Eigen::RowMajor, Index> fill(counted_product counted) {
  return detail::filled<Eigen::SparseMatrix<Scalar, Eigen::RowMajor, Index>>(std::move(counted));
}

}  // namespace rowmill::eigen
