// A CSR matrix: a graph, and a value for each of its entries.
#pragma once

#include <rowmill/core/array.hpp>
#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/any_csr.hpp>
#include <rowmill/sparse/graph.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace rowmill {

/// The entries of one row.
template <matrix_value Value, index_type Index>
struct csr_row {
  const Index* columns = nullptr;
  const Value* values = nullptr;
  std::int64_t length = 0;

  [[nodiscard]] ROWMILL_FUNCTION Index column(std::int64_t entry) const {
    return graph_row<Index>{columns, length}(entry);
  }
  [[nodiscard]] ROWMILL_FUNCTION const Value& value(std::int64_t entry) const {
    if constexpr (ROWMILL_CHECK_BOUNDS) detail::require_within(entry, entry + 1, length, 0, "row");
    return values[entry];
  }
};

/// A borrowed, read-only matrix. Trivially copyable; it may enter kernels.
template <matrix_value Value, index_type Index = std::int32_t, class Space = host_memory,
          index_type Offset = std::int64_t>
class csr_view {
 public:
  using value_type = Value;
  using column_type = Index;
  using memory_space = Space;

  csr_view() = default;

  csr_view(crs_graph_view<Index, Space, Offset> graph, rowmill::view<const Value, 1, Space> values,
           summed_repeat summed = {})
      : graph_{graph}, values_{values}, summed_{summed} {
    if (values.size() != graph.nnz()) {
      detail::fail(error_kind::invalid_matrix, "a matrix has ", graph.nnz(), " column indices but ",
                   values.size(), " values");
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t rows() const { return graph_.rows(); }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t cols() const { return graph_.cols(); }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t nnz() const { return graph_.nnz(); }
  [[nodiscard]] ROWMILL_FUNCTION auto graph() const { return graph_; }
  [[nodiscard]] ROWMILL_FUNCTION auto values() const { return values_; }

  [[nodiscard]] ROWMILL_FUNCTION csr_row<Value, Index> row(std::int64_t index) const {
    const graph_row<Index> pattern = graph_.row(index);
    return {pattern.columns, values_.data() + graph_.offsets()(index), pattern.length};
  }

  [[nodiscard]] any_csr_view erased() const {
    any_csr_view result = graph_.erased();
    result.values = values_.data();
    result.value_type = type_id_of<Value>;
    result.summed = summed_;
    return result;
  }

 private:
  crs_graph_view<Index, Space, Offset> graph_;
  rowmill::view<const Value, 1, Space> values_;
  summed_repeat summed_;
};

/// Owns a matrix. Its values may change; its pattern may not. Move-only.
template <matrix_value Value, index_type Index = std::int32_t, class Space = host_memory>
class csr_matrix {
 public:
  using value_type = Value;
  using column_type = Index;
  using memory_space = Space;

  /// Empty: 0 x 0, with no arrays, to be assigned later. Calls refuse it until then.
  csr_matrix() : matrix_{detail::empty_csr(type_id_of<Value>, type_id_of<Index>, Space::kind)} {}

  /// Gives a matrix its static types. If it has others, that is an error, and `matrix` is left as it was.
  explicit csr_matrix(any_csr&& matrix)
      : matrix_{std::move(detail::with_types(matrix, type_id_of<Value>, type_id_of<Index>, Space::kind))} {}

  [[nodiscard]] bool is_allocated() const { return erased().offsets != nullptr; }
  [[nodiscard]] std::int64_t rows() const { return erased().rows; }
  [[nodiscard]] std::int64_t cols() const { return erased().cols; }
  [[nodiscard]] std::int64_t nnz() const { return erased().nnz; }

  [[nodiscard]] crs_graph_view<Index, Space> graph() const {
    return detail::graph_of<Index, Space>(erased());
  }

  [[nodiscard]] rowmill::view<Value, 1, Space> values() {
    return {static_cast<Value*>(matrix_.values()), nnz()};
  }
  [[nodiscard]] rowmill::view<const Value, 1, Space> values() const {
    return {static_cast<const Value*>(erased().values), nnz()};
  }

  [[nodiscard]] csr_view<Value, Index, Space> view() const { return {graph(), values(), erased().summed}; }
  operator csr_view<Value, Index, Space>() const { return view(); }

  [[nodiscard]] any_csr_view erased() const { return matrix_.view(); }

  /// Gives the arrays up; each buffer can be released in turn, with its deleter.
  [[nodiscard]] any_csr_arrays release() && { return std::move(matrix_).release(); }

 private:
  any_csr matrix_;
};

/// A `csr_matrix` or a `csr_view`.
template <class T>
concept csr_like = matrix_value<typename T::value_type> && requires(const T& matrix) {
  { matrix.erased() } -> std::same_as<any_csr_view>;
};

/// One that lies in the executor's memory.
template <class T, class Executor>
concept csr_on = csr_like<T> && executor_for<Executor, typename T::memory_space>;

/// The owner with the value and column types of `Matrix`.
template <csr_like Matrix, class Space = typename Matrix::memory_space>
using csr_matrix_like = csr_matrix<typename Matrix::value_type, typename Matrix::column_type, Space>;

/// A matrix or a graph, owned or borrowed, that lies in the executor's memory.
template <class T, class Executor>
concept pattern_on = executor_for<Executor, typename T::memory_space> && requires(const T& pattern) {
  { pattern.erased() } -> std::same_as<any_csr_view>;
};

namespace detail {
template <class Pattern, class Space>
struct owner_of {
  using type = crs_graph<typename Pattern::column_type, Space>;
};
template <csr_like Matrix, class Space>
struct owner_of<Matrix, Space> {
  using type = csr_matrix_like<Matrix, Space>;
};
}  // namespace detail

/// The `csr_matrix` or `crs_graph` with the types of `Pattern`.
template <class Pattern, class Space = typename Pattern::memory_space>
using owner_like = typename detail::owner_of<Pattern, Space>::type;

/// Copies a matrix or a graph from the host, or from the executor's memory, into the executor's memory.
template <executor Executor, class Matrix>
  requires(pattern_on<Matrix, Executor> || pattern_on<Matrix, cpu_executor>)
[[nodiscard]] auto copy_to(const Executor& exec, const Matrix& matrix) {
  return owner_like<Matrix, typename Executor::memory_space>{copy_to(any_executor{exec}, matrix.erased())};
}

/// Copies one from the executor's memory to the host, in the order of the executor's stream.
template <executor Executor, pattern_on<Executor> Matrix>
[[nodiscard]] auto copy_to_host(const Executor& exec, const Matrix& matrix) {
  return owner_like<Matrix, host_memory>{copy_to_host(any_executor{exec}, matrix.erased())};
}

}  // namespace rowmill
