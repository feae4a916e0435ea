// A block CSR matrix: a graph, and a dense row-major block for each of its entries. Blocks need not be
// square.
#pragma once

#include <rowmill/core/detail/fail.hpp>
#include <rowmill/sparse/any_bsr.hpp>
#include <rowmill/sparse/graph.hpp>

#include <concepts>
#include <cstdint>
#include <utility>

namespace rowmill {

/// A borrowed, read-only matrix. Trivially copyable; it may enter kernels.
template <matrix_value Value, index_type Index = std::int32_t, class Space = host_memory,
          index_type Offset = std::int64_t>
class bsr_view {
 public:
  using value_type = Value;
  using column_type = Index;
  using memory_space = Space;

  bsr_view() = default;

  /// `values` has the extents (blocks, block height, block width).
  bsr_view(crs_graph_view<Index, Space, Offset> graph, rowmill::view<const Value, 3, Space> values,
           summed_repeat summed = {})
      : graph_{graph}, values_{values}, summed_{summed} {
    if (values.extent(0) != graph.nnz()) {
      detail::fail(error_kind::invalid_matrix, "a block matrix has ", graph.nnz(), " column indices but ",
                   values.extent(0), " blocks");
    }
  }

  [[nodiscard]] ROWMILL_FUNCTION std::int64_t block_height() const { return values_.extent(1); }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t block_width() const { return values_.extent(2); }

  /// In numbers; the graph counts blocks.
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t rows() const { return graph_.rows() * block_height(); }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t cols() const { return graph_.cols() * block_width(); }
  [[nodiscard]] ROWMILL_FUNCTION std::int64_t nnz() const { return values_.size(); }

  [[nodiscard]] ROWMILL_FUNCTION auto graph() const { return graph_; }
  [[nodiscard]] ROWMILL_FUNCTION auto values() const { return values_; }

  [[nodiscard]] any_bsr_view erased() const {
    return {graph_.erased(), block_height(), block_width(), values_.data(), type_id_of<Value>, summed_};
  }

 private:
  crs_graph_view<Index, Space, Offset> graph_;
  rowmill::view<const Value, 3, Space> values_;
  summed_repeat summed_;
};

/// Owns a matrix. Its values may change; its pattern may not. Move-only.
template <matrix_value Value, index_type Index = std::int32_t, class Space = host_memory>
class bsr_matrix {
 public:
  using value_type = Value;
  using column_type = Index;
  using memory_space = Space;

  /// Empty: 0 x 0, with no arrays, to be assigned later. Calls refuse it until then.
  bsr_matrix()
      : matrix_{any_bsr::empty_like(detail::empty_csr(type_id_of<Value>, type_id_of<Index>, Space::kind))} {}

  /// Gives a matrix its static types. If it has others, that is an error, and `matrix` is left as it was.
  explicit bsr_matrix(any_bsr&& matrix) : matrix_{std::move(with_types(matrix))} {}

  /// Takes a graph over, and gives each of its entries a block of zeros.
  bsr_matrix(const executor_for<Space> auto& exec, crs_graph<Index, Space>&& graph, std::int64_t block_height,
             std::int64_t block_width)
      : matrix_{with_values(array<Value, 3, Space>{exec, graph.nnz(), block_height, block_width}, graph)} {}

  [[nodiscard]] bool is_allocated() const { return erased().graph.offsets != nullptr; }
  [[nodiscard]] std::int64_t block_height() const { return erased().block_height; }
  [[nodiscard]] std::int64_t block_width() const { return erased().block_width; }

  /// In numbers; the graph counts blocks.
  [[nodiscard]] std::int64_t rows() const { return erased().rows(); }
  [[nodiscard]] std::int64_t cols() const { return erased().cols(); }
  [[nodiscard]] std::int64_t nnz() const { return erased().nnz(); }

  [[nodiscard]] crs_graph_view<Index, Space> graph() const {
    return detail::graph_of<Index, Space>(erased().graph);
  }

  /// With the extents (blocks, block height, block width).
  [[nodiscard]] rowmill::view<Value, 3, Space> values() {
    return {static_cast<Value*>(matrix_.values()), graph().nnz(), block_height(), block_width()};
  }
  [[nodiscard]] rowmill::view<const Value, 3, Space> values() const {
    return {static_cast<const Value*>(erased().values), graph().nnz(), block_height(), block_width()};
  }

  [[nodiscard]] bsr_view<Value, Index, Space> view() const { return {graph(), values(), erased().summed}; }
  operator bsr_view<Value, Index, Space>() const { return view(); }

  [[nodiscard]] any_bsr_view erased() const { return matrix_.view(); }

  /// Gives the arrays up.
  [[nodiscard]] any_bsr_arrays release() && { return std::move(matrix_).release(); }

 private:
  static any_bsr& with_types(any_bsr& matrix) {
    const any_bsr_view found = matrix.view();
    if (found.value_type != type_id_of<Value> || found.graph.column_type != type_id_of<Index>) {
      detail::fail(error_kind::invalid_type, "a block matrix has ", name_of(found.value_type), " values and ",
                   name_of(found.graph.column_type), " columns, not ", name_of(type_id_of<Value>), " and ",
                   name_of(type_id_of<Index>));
    }
    if (found.graph.memory != Space::kind) {
      detail::fail(error_kind::invalid_type, "host and device memory are mixed up");
    }
    return matrix;
  }

  static any_bsr with_values(array<Value, 3, Space> values, crs_graph<Index, Space>& graph) {
    const structure known = graph.erased().known;
    return any_bsr{{any_csr{std::move(graph).release(), known}, values.extent(1), values.extent(2),
                    std::move(values).release(), type_id_of<Value>}};
  }

  any_bsr matrix_;
};

/// A `bsr_matrix` or a `bsr_view`.
template <class T>
concept bsr_like = requires(const T& matrix) {
  { matrix.erased() } -> std::same_as<any_bsr_view>;
};

/// One that lies in the executor's memory.
template <class T, class Executor>
concept bsr_on = bsr_like<T> && executor_for<Executor, typename T::memory_space>;

/// Copies a matrix from the host, or from the executor's memory, into the executor's memory.
template <executor Executor, class Matrix>
  requires(bsr_on<Matrix, Executor> || bsr_on<Matrix, cpu_executor>)
[[nodiscard]] auto copy_to(const Executor& exec, const Matrix& matrix) {
  return bsr_matrix<typename Matrix::value_type, typename Matrix::column_type,
                    typename Executor::memory_space>{copy_to(any_executor{exec}, matrix.erased())};
}

/// Copies one from the executor's memory to the host, in the order of the executor's stream.
template <executor Executor, bsr_on<Executor> Matrix>
[[nodiscard]] auto copy_to_host(const Executor& exec, const Matrix& matrix) {
  return bsr_matrix<typename Matrix::value_type, typename Matrix::column_type>{
      copy_to_host(any_executor{exec}, matrix.erased())};
}

}  // namespace rowmill
