// CSR matrices whose types are known only at run time. The compiled library works on these; the typed
// classes of csr.hpp and graph.hpp are shells over them.
#pragma once

#include <rowmill/core/buffer.hpp>
#include <rowmill/core/types.hpp>
#include <rowmill/sparse/repeats.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace rowmill {
namespace detail {
class matrix_cache;
}

/// What is known about a pattern.
enum class structure {
  unchecked,  ///< Nothing: every call that takes it checks it first.
  valid,      ///< Offsets rise from 0 to the number of entries, and columns are in range.
  sorted,     ///< Valid, and each row's columns rise strictly.
};

/// Borrowed arrays, base 0: `rows + 1` offsets, and `nnz` columns and values.
struct any_csr_view {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  const void* offsets = nullptr;
  const void* columns = nullptr;
  const void* values = nullptr;
  type_id offset_type = type_id::int64;  ///< int32 or int64.
  type_id column_type = type_id::int32;  ///< int32 or int64.
  type_id value_type = type_id::none;    ///< `none` for a graph.
  memory_kind memory = memory_kind::host;
  structure known = structure::unchecked;
  summed_repeat summed{};
  const detail::matrix_cache* cache = nullptr;  ///< Set by a `prepared_matrix` alone.
};

/// The bytes of the three arrays together.
std::size_t bytes_of(const any_csr_view& matrix) noexcept;

/// The narrowest column type for `cols` columns that is no narrower than `least`.
constexpr type_id column_type_for(std::int64_t cols, type_id least = type_id::int32) {
  return cols > INT32_MAX ? type_id::int64 : least;
}

/// Owned arrays that are still open to change. The offsets are int64.
struct any_csr_arrays {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  buffer offsets{};
  buffer columns{};
  buffer values{};
  type_id column_type = type_id::int32;
  type_id value_type = type_id::none;
  memory_kind memory = memory_kind::host;
  summed_repeat summed{};

  [[nodiscard]] any_csr_view view(structure known = structure::unchecked) const noexcept {
    return {rows,           cols,        nnz,        offsets.data(), columns.data(), values.data(),
            type_id::int64, column_type, value_type, memory,         known,          summed};
  }
};

/// Owns a matrix, or a graph. Its pattern never changes, so what is known of it stays true.
class any_csr {
 public:
  /// Empty: 0 x 0, with no arrays, to be assigned later.
  any_csr() = default;

  /// Takes the caller's word for `known`.
  any_csr(any_csr_arrays arrays, structure known) noexcept : arrays_{std::move(arrays)}, known_{known} {}

  /// A move leaves `other` empty, with its types.
  any_csr(any_csr&& other) noexcept { *this = std::move(other); }
  any_csr& operator=(any_csr&& other) noexcept {
    known_ = std::exchange(other.known_, structure::unchecked);
    arrays_ = std::move(other).release();
    return *this;
  }
  any_csr(const any_csr&) = delete;
  any_csr& operator=(const any_csr&) = delete;
  ~any_csr() = default;

  [[nodiscard]] any_csr_view view() const noexcept { return arrays_.view(known_); }
  operator any_csr_view() const noexcept { return view(); }

  [[nodiscard]] void* values() noexcept { return arrays_.values.data(); }

  /// Gives the arrays up, and leaves the matrix empty.
  [[nodiscard]] any_csr_arrays release() && noexcept {
    return std::exchange(
        arrays_,
        {.column_type = arrays_.column_type, .value_type = arrays_.value_type, .memory = arrays_.memory});
  }

 private:
  any_csr_arrays arrays_;
  structure known_ = structure::unchecked;
};

/// Copies a matrix into the executor's memory, with int64 offsets. An unchecked one is checked.
[[nodiscard]] any_csr copy_to(const any_executor& exec, const any_csr_view& matrix);

/// Copies a matrix from the executor's memory to the host, in the order of the executor's stream.
[[nodiscard]] any_csr copy_to_host(const any_executor& exec, const any_csr_view& matrix);

}  // namespace rowmill
