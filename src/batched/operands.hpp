// Batches as the entries check them, and as kernels see them.
#pragma once

#include <rowmill/batched/any_batch.hpp>
#include <rowmill/batched/detail/matrix.hpp>

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace rowmill::batched {

/// Calls `function(std::type_identity<Value>{})`, or refuses a type that is not real or complex
/// floating-point.
template <class Function>
decltype(auto) dispatch_floating(type_id type, Function&& function) {
  switch (type) {
    case type_id::float32: return function(std::type_identity<float>{});
    case type_id::float64: return function(std::type_identity<double>{});
    case type_id::complex64: return function(std::type_identity<std::complex<float>>{});
    case type_id::complex128: return function(std::type_identity<std::complex<double>>{});
    default:
      detail::fail(error_kind::invalid_type, "values must be f32, f64, c64 or c128, not ", name_of(type));
  }
}

inline void require_floating(type_id type) {
  dispatch_floating(type, [](auto /*known type*/) {});
}

inline any_batch_view read_only(const any_mutable_batch_view& batch) {
  return {batch.count,      batch.rows,          batch.cols,       batch.values, batch.batch_stride,
          batch.row_stride, batch.column_stride, batch.value_type, batch.memory};
}

template <class Void>
basic_batch_view<Void> transposed(basic_batch_view<Void> batch) {
  std::swap(batch.rows, batch.cols);
  std::swap(batch.row_stride, batch.column_stride);
  return batch;
}

/// A single matrix serves a batch of any count.
inline any_batch_view broadcast(any_batch_view batch, std::int64_t count) {
  if (batch.count == 1 && count != 1) {
    batch.count = count;
    batch.batch_stride = 0;
  }
  return batch;
}

template <class Void>
bool is_empty(const basic_batch_view<Void>& batch) {
  return batch.count == 0 || batch.rows == 0 || batch.cols == 0;
}

/// "7 matrices of 3 x 4".
std::string describe(const any_batch_view& batch);

/// Refuses another type, another memory, negative extents and a bad pointer.
void require_batch(const any_executor& exec, const any_batch_view& batch, type_id type,
                   std::string_view name);

/// The same, and refuses strides under which two elements are one.
void require_result(const any_executor& exec, const any_mutable_batch_view& batch, type_id type,
                    std::string_view name);

/// Refuses two batches of one type that share an element. They may interleave.
void require_apart(const any_batch_view& operand, std::string_view operand_name,
                   const any_mutable_batch_view& result, std::string_view result_name);

/// The same two refusals, among all batches of grids.
void require_no_overlap(const detail::batch_grid<const void>& a, const detail::batch_grid<const void>& b,
                        const detail::batch_grid<void>& c);

template <class T>
struct typed_batch {
  T* values;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t batch_stride;
  std::int64_t row_stride;
  std::int64_t column_stride;
  bool conjugate;

  template <class Void>
  explicit typed_batch(const basic_batch_view<Void>& batch, bool conjugated = false)
      : values{static_cast<T*>(batch.values)},
        rows{batch.rows},
        cols{batch.cols},
        batch_stride{batch.batch_stride},
        row_stride{batch.row_stride},
        column_stride{batch.column_stride},
        conjugate{conjugated} {}

  ROWMILL_FUNCTION detail::matrix<T> operator[](std::int64_t index) const {
    return {values + (index * batch_stride), rows, cols, row_stride, column_stride, conjugate};
  }
};

}  // namespace rowmill::batched
