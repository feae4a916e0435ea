// The bodies of `value_kernels`. Work is shared out by entries, so a long row falls to no single thread.
#pragma once

#include <rowmill/parallel/atomic.hpp>
#include <rowmill/parallel/range.hpp>

#include <cstdint>
#include <type_traits>

#include "sparse/exact_sum.hpp"
#include "sparse/kernels/addend.hpp"
#include "spgemm/operand/planned_operand.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm {

template <class Value>
struct value_gatherer {
  value_map map;
  const Value* given;
  Value* prepared;
  std::int64_t* first_overflow;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    const std::int64_t id = map.sorted_at != nullptr ? map.sorted_at[entry] : entry;
    const std::int64_t numbers = map.given.height * map.given.width;
    if (numbers == 1) return void(prepared[entry] = number_of(id, 1, 0));
    const auto [height, width] = map.part;
    const std::int64_t across = map.given.width / width;
    const std::int64_t parts = map.given.height / height * across;
    const std::int64_t corner =
        (id % parts / across * height * map.given.width) + (id % parts % across * width);
    for (std::int64_t i = 0; i < height; ++i) {
      for (std::int64_t j = 0; j < width; ++j) {
        prepared[(entry * height * width) + (map.transposed ? (j * height) + i : (i * width) + j)] =
            number_of(id / parts, numbers, corner + (i * map.given.width) + j);
      }
    }
  }

  /// Number `at` of a sorted entry.
  [[nodiscard]] ROWMILL_FUNCTION Value number_of(std::int64_t sorted, std::int64_t numbers,
                                                 std::int64_t at) const {
    Value value = map.group_offsets != nullptr ? merged(sorted, numbers, at) : given[(sorted * numbers) + at];
    if constexpr (!is_ordered<Value>) {
      if (map.conjugate) value.imag = -value.imag;
    }
    return value;
  }

  [[nodiscard]] ROWMILL_FUNCTION Value merged(std::int64_t group, std::int64_t numbers,
                                              std::int64_t at) const {
    const std::int64_t first = map.group_offsets[group];
    Value kept = given[(map.group_entries[first] * numbers) + at];
    [[maybe_unused]] std::int64_t wraps = 0;
    for (std::int64_t member = first + 1; member < map.group_offsets[group + 1]; ++member) {
      const Value next = given[(map.group_entries[member] * numbers) + at];
      if constexpr (is_ordered<Value>) {
        if (map.repeats == repeats_kind::min || map.repeats == repeats_kind::max) {
          kept = map.repeats == repeats_kind::min ? sparse::lesser(kept, next) : sparse::greater(kept, next);
          continue;
        }
      }
      if constexpr (std::is_integral_v<Value>) {
        sparse::exact_sum sum{kept};
        sum.add(next);
        wraps += map.is_unsigned ? std::int64_t{sum.low < next} : sum.wraps;
      }
      kept = plus(kept, next);
    }
    if (wraps != 0) atomic_fetch_min(first_overflow, map.group_entries[first]);
    return kept;
  }
};

template <class Value>
struct addend_adder {
  addend_map map;
  sparse::typed_factor<Value> beta;
  const Value* addend;
  Value* result;

  ROWMILL_FUNCTION void operator()(std::int64_t entry) const {
    if (map.in_result[entry] == absent) return;
    for (std::int64_t at = 0; at < map.numbers; ++at) {
      Value* target = result + (map.in_result[entry] * map.numbers) + at;
      *target = sparse::with_addend<Value>(map.in_product[entry] != absent ? target : nullptr, beta, addend,
                                           (entry * map.numbers) + at, map.addition);
    }
  }
};

template <class Executor>
void value_kernels<Executor>::gather(const value_map& map, type_id type, const void* given, void* prepared,
                                     std::int64_t* first_overflow) const {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, map.count},
                 value_gatherer<Value>{map, static_cast<const Value*>(given), static_cast<Value*>(prepared),
                                       first_overflow});
  });
}

template <class Executor>
void value_kernels<Executor>::add_addend(const addend_map& map, type_id type, const sparse::factor& beta,
                                         const void* addend, void* result) const {
  dispatch_value(type, [&]<class Value>(std::type_identity<Value>) {
    parallel_for(range_policy{exec, map.count},
                 addend_adder<Value>{map, beta.as<Value>(), static_cast<const Value*>(addend),
                                     static_cast<Value*>(result)});
  });
}

template <class Executor>
void value_kernels<Executor>::find_changed_row(const any_csr_view& given, const labelled_rows& known,
                                               std::int64_t* row) const {
  const sparse::row_bounds given_offsets = sparse::bounds_of(given);
  const sparse::index_reader given_columns = sparse::columns_of(given);
  const sparse::row_bounds offsets = known.stored.bounds;
  const std::int64_t nnz = given.nnz;
  parallel_reduce(
      range_policy{exec, nnz + given.rows + 1},
      ROWMILL_LAMBDA(std::int64_t at, std::int64_t& least) {
        std::int64_t changed = INT64_MAX;
        if (at < nnz) {
          if (given_columns[at] != known.column(at)) changed = offsets.row_of(at);
        } else if (given_offsets[at - nnz] != offsets[at - nnz]) {
          changed = at > nnz ? at - nnz - 1 : 0;
        }
        if (changed < least) least = changed;
      },
      min_into(view<std::int64_t, 0, typename Executor::memory_space>{row}));
}

}  // namespace rowmill::spgemm
