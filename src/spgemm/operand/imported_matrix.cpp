// Indices from 1 and column-major blocks, to and from the library's own layout.
#include <rowmill/core/copy.hpp>
#include <rowmill/parallel/range.hpp>
#include <rowmill/sparse/caller_arrays.hpp>
#include <rowmill/sparse/check.hpp>

#include <algorithm>

#include "core/byte_sizes.hpp"
#include "sparse/block_operand.hpp"
#include "sparse/operand.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill {
namespace {

buffer less_one(const any_executor& exec, const void* indices, std::int64_t count, type_id type) {
  buffer copy{exec, count, size_of(type)};
  spgemm::with_kernels(exec, [&](auto run) { run.shift({indices, type}, count, -1, copy.data(), type); });
  return copy;
}

template <class Value>
void transpose_each(const cpu_executor& exec, const Value* from, Value* to, extents<3> shape) {
  const std::int64_t height = shape[1];
  const std::int64_t width = shape[2];
  parallel_for(range_policy{exec, shape[0]}, [=](std::int64_t block) {
    const std::int64_t first = block * height * width;
    for (std::int64_t column = 0; column < width; ++column) {
      for (std::int64_t row = 0; row < height; ++row)
        to[first + (column * height) + row] = from[first + (row * width) + column];
    }
  });
}

template <class Value>
void transpose_each(const cuda_executor& exec, const Value* from, Value* to, extents<3> shape) {
  deep_copy(exec, view<Value, 3, device_memory, strided>{to, shape, {shape[1] * shape[2], 1, shape[1]}},
            view<const Value, 3, device_memory>{from, shape[0], shape[1], shape[2]});
}

}  // namespace

detail::block_transposer::block_transposer(const any_executor& exec, const result_shape& blocks,
                                           bool works_in_place)
    : exec_{exec}, blocks_{blocks} {
  // Blocks pass through this a batch at a time: the CPU's stay in its cache, and a GPU needs few launches.
  const std::size_t scratch_bytes = std::size_t{exec.cpu() != nullptr ? 1U : 8U} << 20U;
  const std::size_t block_bytes = blocks.block_height * blocks.block_width * size_of(blocks.value_type);
  if (!works_in_place || blocks.values() == 0 || blocks.block_height == 1 || blocks.block_width == 1) return;
  scratch_ = {exec,
              std::clamp<std::int64_t>(static_cast<std::int64_t>(scratch_bytes / block_bytes), 1, blocks.nnz),
              block_bytes};
}

void detail::block_transposer::copy(const void* from, void* to, std::int64_t count) const {
  if (count == 0) return;
  dispatch_executor(exec_, [&](const auto& held) {
    dispatch_value(blocks_.value_type, [&]<class Value>(std::type_identity<Value>) {
      transpose_each(held, static_cast<const Value*>(from), static_cast<Value*>(to),
                     {count, blocks_.block_height, blocks_.block_width});
    });
  });
}

void detail::block_transposer::transpose_in_place(void* values) const {
  if (scratch_.bytes() == 0) return;
  const std::int64_t numbers = blocks_.block_height * blocks_.block_width;
  const std::size_t block_bytes = numbers * size_of(blocks_.value_type);
  const auto batch = static_cast<std::int64_t>(scratch_.bytes() / block_bytes);
  for (std::int64_t first = 0; first < blocks_.nnz; first += batch) {
    const std::int64_t count = std::min(batch, blocks_.nnz - first);
    void* some = advanced(values, first * numbers, blocks_.value_type);
    copy(some, scratch_.data(), count);
    copy_bytes(exec_, some, exec_.memory(), scratch_.data(), exec_.memory(), count * block_bytes);
  }
}

imported_matrix::imported_matrix(const any_executor& exec, const any_bsr_view& arrays, array_layout layout)
    : view_{arrays} {
  if (layout.base != 0 && layout.base != 1)
    detail::fail(error_kind::invalid_argument, "the base must be 0 or 1, not ", layout.base);
  any_csr_view& graph = view_.graph;
  sparse::require_description(sparse::graph_of(arrays));
  sparse::require_memory(exec, graph.memory, "the matrix");
  if (layout.base == 1) {
    offsets_ = less_one(exec, graph.offsets, graph.rows + 1, graph.offset_type);
    columns_ = less_one(exec, graph.columns, graph.nnz, graph.column_type);
    graph.offsets = offsets_.data();
    graph.columns = columns_.data();
    graph.cache = nullptr;
    if (graph.known == structure::unchecked)
      graph.known = detail::check_as(exec, sparse::graph_of(view_), {.base = 1});
  }
  if (!layout.column_major || arrays.values == nullptr || arrays.block_height == 1 || arrays.block_width == 1)
    return;
  sparse::require_description(view_);
  values_ = {exec, view_.nnz(), size_of(view_.value_type)};
  const result_shape transposed{0, 0, graph.nnz, view_.block_width, view_.block_height, view_.value_type};
  detail::block_transposer{exec, transposed, false}.copy(arrays.values, values_.data());
  view_.values = values_.data();
}

any_csr_view imported_matrix::csr() const {
  if (view_.block_height != 1 || view_.block_width != 1)
    detail::fail(error_kind::invalid_argument, sparse::describe(view_), " is not in CSR: take its blocks()");
  any_csr_view entries = view_.graph;
  entries.values = view_.values;
  entries.value_type = view_.value_type;
  entries.summed = view_.summed;
  return entries;
}

}  // namespace rowmill
