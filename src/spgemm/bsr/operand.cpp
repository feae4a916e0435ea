#include "spgemm/bsr/operand.hpp"

#include <rowmill/sparse/convert.hpp>
#include <rowmill/sparse/sort.hpp>
#include <rowmill/sparse/transpose.hpp>

#include <numeric>
#include <utility>

#include "sparse/operand.hpp"
#include "sparse/scratch.hpp"
#include "spgemm/bsr/convert.hpp"
#include "spgemm/operands.hpp"
#include "spgemm/passes/passes.hpp"
#include "spgemm/plans/planned_operand.hpp"
#include "spgemm/validate.hpp"

namespace rowmill::spgemm {
namespace {

/// The sizes and types of op(graph), with each entry cut into `down` x `across`.
any_csr_view shape_after(any_csr_view graph, bool transposed, std::int64_t down, std::int64_t across) {
  if (transposed) std::swap(graph.rows, graph.cols);
  return {.rows = graph.rows * down,
          .cols = graph.cols * across,
          .nnz = graph.nnz * down * across,
          .offsets = &unread_array,
          .columns = &unread_array,
          .column_type = sparse::column_type_for(graph.cols * across, graph.column_type),
          .memory = graph.memory,
          .known = structure::sorted};
}

bool is_rebuilt(const block_use& use) {
  return use.transposed || use.matrix.graph.known != structure::sorted;
}

}  // namespace

bool block_use::moves_values() const {
  // Blocks of one row keep their numbers' order when they are cut.
  const bool reordered = down() > 1 || (across() > 1 && height > 1);
  return is_rebuilt(*this) || reordered || (conjugate && is_complex(matrix.value_type));
}

any_csr_view block_use::foreseen() const { return shape_after(matrix.graph, transposed, down(), across()); }

std::size_t block_use::most_bytes(const any_executor& exec, bool with_values) const {
  const any_csr_view& graph = matrix.graph;
  std::size_t bytes = with_values && moves_values() ? matrix.nnz() * size_of(matrix.value_type) : 0;
  if (is_rebuilt(*this)) {
    bytes += pattern_bytes(shape_after(graph, transposed, 1, 1)) +
             (transposed ? transpose_scratch_bytes(exec, graph) : sort_rows_scratch_bytes(exec, graph));
  } else if (graph.offset_type != type_id::int64) {
    bytes += bytes_of_numbers(graph.rows + 1) + kernel_scratch_bytes(graph.rows);
  }
  return bytes + (is_split() ? pattern_bytes(foreseen()) : 0);
}

prepared_blocks::prepared_blocks(const any_executor& exec, const block_use& use, bool with_values)
    : use_{use}, view_{use.matrix.graph, use.height, use.width, nullptr, use.matrix.value_type} {
  any_csr_view& graph = view_.graph;
  if (is_rebuilt(use)) {
    graph = graph_.emplace(use.transposed ? transpose(exec, graph) : sort_rows(exec, graph));
    repeats_ = graph.nnz < use.matrix.graph.nnz;
  }
  if (use.is_split()) {
    graph =
        graph_.emplace(split_graph(exec, graph, use.down(), use.across(), type_id::none), structure::sorted);
  } else if (graph.offset_type != type_id::int64) {
    offsets_ = convert_offsets(exec, graph, type_id::int64);
    graph.offsets = offsets_.data();
    graph.offset_type = type_id::int64;
  }
  if (with_values && use.moves_values()) values_ = allocate_blocks(exec, "a copy of the blocks", view_);
}

any_bsr_view prepared_blocks::with(const any_executor& exec, const void* given) const {
  any_bsr_view prepared = view_;
  prepared.values = values_.data() != nullptr ? values_.data() : given;
  if (values_.data() == nullptr) return prepared;
  any_bsr_view from = use_.matrix;
  from.values = given;
  with_layout_kernels(exec,
                      [&](auto run) { run.place(from, {use_.transposed, repeats_}, view_, values_.data()); });
  if (use_.conjugate && is_complex(view_.value_type)) {
    with_passes(exec, [&](auto run) {
      run.conjugate(values_.data(), values_.data(), view_.value_type, view_.nnz());
    });
  }
  return prepared;
}

inner_renumbering::inner_renumbering(const any_executor& exec, block_use& a, block_use& b) {
  if (a.transposed || !b.transposed) return;
  const std::int64_t group_width = std::lcm(a.matrix.block_width, b.matrix.block_width);
  const std::int64_t groups = a.matrix.graph.nnz + b.matrix.graph.nnz;
  if (b.matrix.cols() / b.height <= fewest_renumbered_columns ||
      b.matrix.cols() / group_width / most_transposed_columns_per_entry <= groups) {
    return;
  }
  for (block_use* use : {&a, &b}) {
    any_csr_view& graph = use->matrix.graph;
    sides_.push_back({graph, group_width / use->matrix.block_width});
    const any_csr_view row{.rows = 1, .cols = graph.cols, .nnz = graph.nnz, .column_type = type_id::int64};
    most_bytes_ += (3 * pattern_bytes(row)) + sort_rows_scratch_bytes(exec, row);
    graph.cols = groups * sides_.back().group;
    graph.column_type = type_id::int64;
  }
}

void inner_renumbering::apply(const any_executor& exec, block_use& a, block_use& b) {
  if (sides_.empty()) return;
  const auto used_groups = [&](const side& one) {
    const buffer groups{exec, one.graph.nnz, size_of(one.graph.column_type)};
    with_layout_kernels(exec,
                        [&](auto run) { run.coarsen(one.graph, 1, one.group, nullptr, groups.data()); });
    return distinct_columns(exec, {groups.data(), one.graph.column_type}, one.graph.nnz, one.graph.cols);
  };
  const any_csr labels = used_groups(sides_[0]);
  const any_csr more_labels = used_groups(sides_[1]);
  for (side& one : sides_) {
    one.columns = {exec, one.graph.nnz, sizeof(std::int64_t)};
    with_layout_kernels(exec, [&](auto run) {
      run.renumber(one.graph, one.group, labels_in(labels), labels_in(more_labels), one.columns.data());
    });
  }
  a.matrix.graph.columns = sides_[0].columns.data();
  b.matrix.graph.columns = sides_[1].columns.data();
}

}  // namespace rowmill::spgemm
