// SpMV, sums and transposes of block matrices. A result's pattern comes from the CSR call on the graph, whose
// entries are numbered to show where each block goes. Integers go by way of CSR, which keeps them exact.
#include <rowmill/core/memory_checks.hpp>
#include <rowmill/sparse/add.hpp>
#include <rowmill/sparse/bsr_convert.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/spmv.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <optional>
#include <utility>

#include "core/fp_mode.hpp"
#include "sparse/block_algebra_kernels.hpp"
#include "sparse/block_operand.hpp"
#include "sparse/dense_operand.hpp"
#include "sparse/operand.hpp"
#include "sparse/structure_kernels.hpp"

namespace rowmill {
namespace {

template <class Function>
void with_block_algebra(const any_executor& exec, const Function& function) {
  sparse::with_kernels<sparse::block_algebra_kernels>(exec, function);
}

/// A checked matrix, or a copy of it without repeats, and its sorted graph with each block's number from 1.
class numbered_blocks {
 public:
  numbered_blocks(const any_executor& exec, const any_bsr_view& given, repeats_kind repeats)
      : matrix_{given} {
    matrix_.summed = sparse::require_repeats(repeats, given.value_type, given.summed);
    number(exec);
    if (graph_.nnz == given.graph.nnz) return;
    matrix_ =
        merged_.emplace(to_bsr(exec, to_csr(exec, given, repeats), given.block_height, given.block_width));
    number(exec);
  }

  [[nodiscard]] const any_bsr_view& matrix() const { return matrix_; }
  [[nodiscard]] const any_csr_view& graph() const { return graph_; }

  /// For a result whose values are these numbers.
  [[nodiscard]] sparse::block_source source_for(const any_csr_view& result) const {
    return {matrix_.values, static_cast<const std::int64_t*>(result.values)};
  }

 private:
  void number(const any_executor& exec) {
    graph_ = sparse::checked(exec, sparse::graph_of(matrix_));
    numbers_ = {exec, graph_.nnz, sizeof(std::int64_t)};
    with_block_algebra(exec, [&](auto kernels, auto& on) {
      kernels.number(on, graph_.nnz, static_cast<std::int64_t*>(numbers_.data()));
    });
    graph_.values = numbers_.data();
    graph_.value_type = type_id::int64;
    graph_.cache = nullptr;
    if (graph_.known != structure::sorted)
      graph_ = sorted_.emplace(sort_rows(exec, graph_, repeats_kind::sum));
  }

  any_bsr_view matrix_;
  std::optional<any_bsr> merged_;
  buffer numbers_;
  std::optional<any_csr> sorted_;
  any_csr_view graph_;
};

/// Takes the pattern of `numbered`, and the values that `fill(result, values)` writes.
template <class Fill>
any_bsr filled_blocks(const any_executor& exec, any_csr& numbered, any_bsr_view form, const Fill& fill) {
  form.graph = numbered;
  sparse::require_shape(form);
  buffer values =
      std::move(allocate_together(exec, "the result", {{form.nnz(), size_of(form.value_type)}})[0]);
  fill(form, values.data());
  any_csr_arrays graph = std::move(numbered).release();
  graph.values = {};
  graph.value_type = type_id::none;
  return any_bsr{{{std::move(graph), structure::sorted},
                  form.block_height,
                  form.block_width,
                  std::move(values),
                  form.value_type,
                  form.summed}};
}

}  // namespace

any_bsr transpose(const any_executor& exec, const any_bsr_view& matrix, repeats_kind repeats) {
  sparse::require_description(matrix);
  const numbered_blocks from{exec, matrix, repeats};
  any_csr numbered = transpose(exec, from.graph());
  any_bsr_view form = from.matrix();
  std::swap(form.block_height, form.block_width);
  form.summed = form.summed.transposed();
  return filled_blocks(exec, numbered, form, [&](const any_bsr_view& result, void* values) {
    with_block_algebra(exec, [&](auto kernels, auto& on) {
      kernels.transpose(on, from.source_for(numbered), result, values);
    });
  });
}

any_bsr add(const any_executor& exec, const any_scalar& alpha, const any_bsr_view& a, const any_scalar& beta,
            const any_bsr_view& b) {
  const default_fp_mode mode;
  sparse::require_assigned(a.graph, "A");
  sparse::require_assigned(b.graph, "B");
  sparse::require_description(a);
  sparse::require_description(b);
  if (a.graph.rows != b.graph.rows || a.graph.cols != b.graph.cols || a.block_height != b.block_height ||
      a.block_width != b.block_width) {
    detail::fail(error_kind::invalid_argument, "cannot add ", sparse::describe(a), " and ",
                 sparse::describe(b));
  }
  sparse::require_values("add", a.value_type, b.value_type);
  if (a.value_type == type_id::int64)
    return to_bsr(exec, add(exec, alpha, to_csr(exec, a), beta, to_csr(exec, b)), a.block_height,
                  a.block_width);

  const sparse::factor left_factor = sparse::factor_of(alpha, a.value_type, "alpha");
  const sparse::factor right_factor = sparse::factor_of(beta, a.value_type, "beta");
  const numbered_blocks left{exec, a, repeats_kind::unspecified};
  const numbered_blocks right{exec, b, repeats_kind::unspecified};
  any_csr in_left = add(exec, 1, left.graph(), 0, right.graph());
  const any_csr in_right = add(exec, 0, left.graph(), 1, right.graph());
  any_bsr_view form = a;
  form.summed = right_factor.is_zero ? summed_repeat{} : right.matrix().summed;
  if (!left_factor.is_zero && left.matrix().summed) form.summed = left.matrix().summed;
  return filled_blocks(exec, in_left, form, [&](const any_bsr_view& result, void* values) {
    with_block_algebra(exec, [&](auto kernels, auto& on) {
      kernels.add(on, left_factor, left.source_for(in_left), right_factor, right.source_for(in_right), result,
                  values);
    });
  });
}

void spmv(const any_executor& exec, const any_scalar& alpha, const any_bsr_view& a, const any_dense_view& x,
          const any_scalar& beta, const any_mutable_dense_view& y) {
  const default_fp_mode mode;
  sparse::require_description(a);
  sparse::require_spmv_vectors(exec, a.rows(), a.cols(), a.value_type, x, y);
  any_bsr_view matrix = a;
  matrix.graph = sparse::checked(exec, sparse::graph_of(a));
  if (a.value_type == type_id::int64) {
    // Repeats stay apart, since their sum alone might not fit.
    matrix.graph.values = a.values;
    const any_csr_arrays entries =
        sparse::split_graph(exec, matrix.graph, a.block_height, a.block_width, a.value_type);
    return spmv(exec, alpha, entries.view(structure::valid), x, beta, y);
  }
  const sparse::factor scale = sparse::factor_of(alpha, a.value_type, "alpha");
  const sparse::factor kept = sparse::factor_of(beta, a.value_type, "beta");
  buffer storage;
  const any_dense_view vectors = sparse::by_columns(exec, x, storage);
  with_block_algebra(exec,
                     [&](auto kernels, auto& on) { kernels.spmv(on, scale, matrix, vectors, kept, y); });
}

}  // namespace rowmill
