// Neighbouring values that one instruction loads or stores.
#pragma once

#include <rowmill/sparse/dense.hpp>

#include <cstdint>

#include "spgemm/gpu/loads.cuh"
#include "spgemm/gpu/warp.cuh"

namespace rowmill::spgemm::gpu {

/// How many make the widest load.
template <class Value>
inline constexpr int widest_pack = std::is_floating_point_v<Value> ? sizeof(int4) / sizeof(Value) : 1;

/// `Count` is 1 or `widest_pack`.
template <class Value, int Count>
struct alignas(Count > 1 ? sizeof(int4) : alignof(Value)) value_pack {
  Value all[Count];

  __device__ static value_pack load(const Value* from) {
    if constexpr (Count > 1) {
      const int4 bits = __ldg(reinterpret_cast<const int4*>(from));
      value_pack loaded;
      memcpy(&loaded, &bits, sizeof loaded);
      return loaded;
    } else {
      return {load_read_only(from)};
    }
  }

  /// For global memory that is not read again soon, and so should leave the cache first.
  __device__ void store_once(Value* to) const {
    if constexpr (Count > 1) {
      int4 bits;
      memcpy(&bits, this, sizeof bits);
      asm volatile("st.global.cs.v4.s32 [%0], {%1, %2, %3, %4};" ::"l"(to), "r"(bits.x), "r"(bits.y),
                   "r"(bits.z), "r"(bits.w));
    } else {
      *to = all[0];
    }
  }

  __device__ void store(Value* to) const {
    if constexpr (Count > 1) {
      store_whole(reinterpret_cast<value_pack*>(to), *this);
    } else {
      *to = all[0];
    }
  }
};

/// Rows that lie at most INT32_MAX bytes apart, so that one instruction finds any.
template <class Value>
struct near_rows {
  const Value* first;
  int pitch;

  explicit near_rows(const any_dense_view& dense)
      : first{static_cast<const Value*>(dense.values)},
        pitch{static_cast<int>(dense.row_stride * sizeof(Value))} {}

  /// The same rows, from a column on.
  [[nodiscard]] __device__ near_rows from(std::int64_t column) const {
    near_rows rest = *this;
    rest.first = in_registers(first + column);
    return rest;
  }

  __device__ const Value* operator[](int row) const {
    return reinterpret_cast<const Value*>(reinterpret_cast<const char*>(first) + (std::int64_t{row} * pitch));
  }
};

/// Whether every row of a dense matrix, whose column stride is 1, consists of aligned widest packs.
template <class Value, class Void>
bool has_whole_packs(const basic_dense_view<Void>& dense) {
  return dense.cols % widest_pack<Value> == 0 && dense.row_stride % widest_pack<Value> == 0 &&
         reinterpret_cast<std::uintptr_t>(dense.values) % sizeof(int4) == 0;
}

}  // namespace rowmill::spgemm::gpu
