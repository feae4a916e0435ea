#include "batched/operands.hpp"

#include "sparse/operand.hpp"
#include "sparse/overlap.hpp"

namespace rowmill::batched {
namespace {

template <class Void>
sparse::strided_array elements_of(const basic_batch_view<Void>& batch) {
  return {batch.values,
          batch.value_type,
          {batch.count, batch.rows, batch.cols, 1},
          {batch.batch_stride, batch.row_stride, batch.column_stride, 0}};
}

template <class Void>
sparse::strided_array elements_of(const detail::batch_grid<Void>& grid) {
  sparse::strided_array elements = elements_of(grid.first);
  elements.shape.back() = grid.count;
  elements.strides.back() = grid.stride;
  return elements;
}

}  // namespace

std::string describe(const any_batch_view& batch) {
  return detail::join(batch.count, batch.count == 1 ? " matrix of " : " matrices of ", batch.rows, " x ",
                      batch.cols);
}

void require_batch(const any_executor& exec, const any_batch_view& batch, type_id type,
                   std::string_view name) {
  if (batch.value_type != type) {
    detail::fail(error_kind::invalid_type, name, " holds ", name_of(batch.value_type), ", but must hold ",
                 name_of(type));
  }
  sparse::require_memory(exec, batch.memory, name);
  const std::int64_t elements = detail::count_elements(extents<3>{batch.count, batch.rows, batch.cols});
  sparse::require_array(batch.values, elements, type, detail::join("elements of ", name));
}

void require_result(const any_executor& exec, const any_mutable_batch_view& batch, type_id type,
                    std::string_view name) {
  require_batch(exec, read_only(batch), type, name);
  if (sparse::repeats_an_element(elements_of(batch))) {
    detail::fail(error_kind::invalid_argument, "elements of ", name, " overlap: it is ",
                 describe(read_only(batch)), ", with strides ", batch.batch_stride, ", ", batch.row_stride,
                 " and ", batch.column_stride);
  }
}

void require_apart(const any_batch_view& operand, std::string_view operand_name,
                   const any_mutable_batch_view& result, std::string_view result_name) {
  if (sparse::share_an_element(elements_of(operand), elements_of(result))) {
    detail::fail(error_kind::invalid_argument, result_name, " overlaps ", operand_name,
                 ": it cannot be formed in place");
  }
}

void require_no_overlap(const detail::batch_grid<const void>& a, const detail::batch_grid<const void>& b,
                        const detail::batch_grid<void>& c) {
  if (sparse::repeats_an_element(elements_of(c)))
    detail::fail(error_kind::invalid_argument, "elements of C overlap");
  for (const auto* operand : {&a, &b}) {
    if (!sparse::share_an_element(elements_of(*operand), elements_of(c))) continue;
    detail::fail(error_kind::invalid_argument, "C overlaps ", operand == &a ? "A" : "B",
                 ": it cannot be formed in place");
  }
}

}  // namespace rowmill::batched
