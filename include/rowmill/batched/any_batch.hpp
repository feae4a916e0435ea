// A batch of small dense matrices of one shape, whose type is known only at run time.
#pragma once

#include <rowmill/batched/op.hpp>
#include <rowmill/core/copy.hpp>
#include <rowmill/core/types.hpp>

#include <cstdint>

namespace rowmill::batched {

/// Borrowed matrices. `Void` is `const void` or `void`. Strides count elements and may be negative; those of
/// an operand that is only read may be 0, which repeats one matrix for the whole batch.
template <class Void>
struct basic_batch_view {
  std::int64_t count = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  Void* values = nullptr;
  std::int64_t batch_stride = 0;  ///< From one matrix to the next.
  std::int64_t row_stride = 0;
  std::int64_t column_stride = 0;
  type_id value_type = type_id::none;
  memory_kind memory = memory_kind::host;
};
using any_batch_view = basic_batch_view<const void>;
using any_mutable_batch_view = basic_batch_view<void>;

namespace detail {

/// A view or an array in the executor's memory. Its first index counts the batch, and the other 0, 1 or 2
/// make each operand an element, a column or a matrix.
template <class T, class Executor, int MaxRank = 3>
concept batch_on = viewable<T> && executor_for<Executor, typename view_type_of<T>::memory_space> &&
                   view_type_of<T>::rank > 0 && view_type_of<T>::rank <= MaxRank;

template <class Void, class Batch>
basic_batch_view<Void> erase_batch(const Batch& batch) {
  using view = view_type_of<Batch>;
  const view elements = view_of(batch);
  return {
      elements.extent(0),      elements.extent(1), elements.extent(2), elements.data(),
      elements.stride(0),      elements.stride(1), elements.stride(2), type_id_of<typename view::value_type>,
      view::memory_space::kind};
}

/// Matrices under two indices, as a view of rank 4 holds them: `count` batches, `stride` elements apart.
template <class Void>
struct batch_grid {
  basic_batch_view<Void> first;
  std::int64_t count = 1;
  std::int64_t stride = 0;
};

template <class Void, class Batch>
batch_grid<Void> erase_grid(const Batch& batch) {
  using view = view_type_of<Batch>;
  if constexpr (view::rank < 4) {
    return {erase_batch<Void>(batch)};
  } else {
    const view elements = view_of(batch);
    return {{elements.extent(1), elements.extent(2), elements.extent(3), elements.data(), elements.stride(1),
             elements.stride(2), elements.stride(3), type_id_of<typename view::value_type>,
             view::memory_space::kind},
            elements.extent(0),
            elements.stride(0)};
  }
}

}  // namespace detail
}  // namespace rowmill::batched
