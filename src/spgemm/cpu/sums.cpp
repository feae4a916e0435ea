#include "spgemm/cpu/sums.hpp"

#include <algorithm>
#include <utility>

#include "spgemm/cpu/tuning.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::cpu {
namespace {

/// Whether two segments of at least 8 entries have the same columns.
ROWMILL_LEAF bool are_alike(const std::int32_t* columns, segment one, segment other) {
  if (one.length != other.length || columns[one.begin] != columns[other.begin]) return false;
  const std::int32_t last = columns[one.begin + one.length - 1];
  if (last != columns[other.begin + one.length - 1]) return false;
  return last - columns[one.begin] == one.length - 1 ||
         std::equal(columns + one.begin, columns + one.begin + one.length, columns + other.begin);
}

template <class Semiring>
struct loops {
  using value = typename Semiring::value_type;

  ROWMILL_LEAF static void add_term(value& sum, value scale, value factor) {
    sum = Semiring::add(sum, Semiring::multiply(scale, factor));
  }

  ROWMILL_LEAF static void clear(void* sums, std::int64_t count) {
    std::fill_n(static_cast<value*>(sums), count, Semiring::zero());
  }

  ROWMILL_LEAF static void multiply_all(value scale, const value* __restrict factors, std::int64_t count,
                                        value* __restrict terms) {
    for (std::int64_t index = 0; index < count; ++index)
      terms[index] = Semiring::multiply(scale, factors[index]);
  }

  struct term_writer {
    const value* scales;
    const value* factors;
    value* terms;

    ROWMILL_LEAF void operator()(std::int64_t entry, std::int64_t from, std::int64_t to,
                                 std::int64_t count) const {
      multiply_all(scales[entry], factors + from, count, terms + to);
    }
  };

  ROWMILL_LEAF static list_writer<term_writer> writer(const right_pattern& b, const void* scales,
                                                      const void* factors, const product_list& list) {
    return {b,
            list,
            {static_cast<const value*>(scales), static_cast<const value*>(factors),
             static_cast<value*>(list.terms)}};
  }

  ROWMILL_LEAF static std::int64_t list_segments(const scaled_segments& from, const product_list& list,
                                                 std::int64_t position) {
    return cpu::list_segments(writer(*from.b, from.scales, from.b_values, list), from.segments, position);
  }

  ROWMILL_LEAF static std::int64_t list_rows(const window_patterns& window, const window_values& values,
                                             const row_run& run, const product_list& list,
                                             entry_starts& starts) {
    const value* scales = static_cast<const value*>(values.a) + window.a.offsets[run.first];
    return cpu::list_rows(writer(window.b, scales, values.b, list), window.a,
                          {window.b.offsets, window.b.columns, values.b, sizeof(value)}, run, starts);
  }

  ROWMILL_LEAF static void add_in_order(const product_list& list, std::int64_t products, std::int64_t entries,
                                        void* values, std::int32_t* columns) {
    clear(values, entries);
    auto* sums = static_cast<value*>(values);
    const auto* terms = static_cast<const value*>(list.terms);
    const std::uint32_t* order = list.order;
    const std::int32_t* listed_columns = list.columns;
    std::int64_t slot = -1;
#pragma GCC unroll 4
    for (std::int64_t rank = 0; rank < products; ++rank) {
      const std::uint32_t position = order[rank] / 2;
      slot += order[rank] % 2;
      sums[slot] = Semiring::add(sums[slot], terms[position]);
      columns[slot] = listed_columns[position];
    }
  }

  ROWMILL_LEAF static void scale(const scaled_segments& from, void* values) {
    const value by = *static_cast<const value*>(from.scales);
    const auto [begin, length] = from.segments.front();
    const value* factors = static_cast<const value*>(from.b_values) + begin;
    for (std::int64_t index = 0; index < length; ++index) {
      static_cast<value*>(values)[index] =
          Semiring::add(Semiring::zero(), Semiring::multiply(by, factors[index]));
    }
  }

  ROWMILL_LEAF static void add_shaped(const window_patterns& window, const window_values& values,
                                      const shaped_rows& rows, void* to) {
    const std::int64_t* offsets = window.a.offsets + rows.first;
    const std::int64_t* b_offsets = window.b.offsets;
    const auto* scales = static_cast<const value*>(values.a);
    const auto* factors = static_cast<const value*>(values.b);
    const bool fetches = offsets[rows.count] - offsets[0] >= rows.count * tuning::followed_entries &&
                         can_look_ahead(window.a, offsets[rows.count]);
    with_columns(window.a, 0, [&](const auto* named) __attribute__((always_inline)) {
      auto* sums = static_cast<value*>(to);
      for (std::int64_t row = 0; row < rows.count; ++row) {
        const row_shape& shape = rows.shapes[rows.ids[row]];
        const std::uint16_t* slots = shape.slots;
        for (std::int64_t entry = offsets[row]; entry < offsets[row + 1]; ++entry) {
          if (fetches) {
            __builtin_prefetch(b_offsets + named[entry + 2 * tuning::prefetch_entries]);
            __builtin_prefetch(factors + b_offsets[named[entry + tuning::prefetch_entries] + 1]);
          }
          const std::int64_t* ends = b_offsets + named[entry];
          const value scale = scales[entry];
          const value* factor = factors + ends[0];
          const std::int64_t length = ends[1] - ends[0];
#pragma GCC unroll 4
          for (std::int64_t index = 0; index < length; ++index)
            add_term(sums[slots[index]], scale, factor[index]);
          slots += length;
        }
        sums += shape.entries;
      }
    });
  }

  /// Adds `Count` segments that have the same columns, visiting each sum once.
  template <int Count>
  ROWMILL_LEAF static void add_alike(const value* scales, const value* __restrict factors,
                                     const segment* segments, const std::int32_t* b_columns,
                                     value* __restrict sums) {
    const auto [begin, length] = segments[0];
    const std::int32_t* columns = b_columns + begin;
    value by[Count];
    const value* rows[Count];
    for (int row = 0; row < Count; ++row) {
      by[row] = scales[row];
      rows[row] = factors + segments[row].begin;
    }
    if (length >= tuning::least_regular_segment && columns[length - 1] - columns[0] == length - 1) {
      value* run = sums + columns[0];
#pragma omp simd
      for (std::int64_t index = 0; index < length; ++index) {
        for (int row = 0; row < Count; ++row) add_term(run[index], by[row], rows[row][index]);
      }
      return;
    }
    std::int64_t index = 0;
    for (; index + 4 <= length; index += 4) {
      value four[4];
      std::int64_t at[4];
      for (int part = 0; part < 4; ++part) four[part] = sums[at[part] = columns[index + part]];
      for (int row = 0; row < Count; ++row) {
#pragma omp simd
        for (int part = 0; part < 4; ++part) add_term(four[part], by[row], rows[row][index + part]);
      }
      for (int part = 0; part < 4; ++part) sums[at[part]] = four[part];
    }
    for (; index < length; ++index) {
      for (int row = 0; row < Count; ++row) add_term(sums[columns[index]], by[row], rows[row][index]);
    }
  }

  ROWMILL_LEAF static void add_dense(const scaled_segments& from, dense_sums to) {
    const auto* scales = static_cast<const value*>(from.scales);
    const auto* factors = static_cast<const value*>(from.b_values);
    const std::int32_t* columns = from.b->columns;
    const std::span<const segment> segments = from.segments;
    value* sums = static_cast<value*>(to.sums) - to.first_column;
    for (std::size_t entry = 0; entry < segments.size(); ++entry) {
      const auto [begin, length] = segments[entry];
      if (length < tuning::least_regular_segment) {
        const value scale = scales[entry];
        for (std::int64_t at = begin; at < begin + length; ++at)
          add_term(sums[columns[at]], scale, factors[at]);
      } else if (entry + 2 < segments.size() && are_alike(columns, segments[entry], segments[entry + 1]) &&
                 are_alike(columns, segments[entry], segments[entry + 2])) {
        add_alike<3>(scales + entry, factors, &segments[entry], columns, sums);
        entry += 2;
      } else {
        add_alike<1>(scales + entry, factors, &segments[entry], columns, sums);
      }
    }
  }

  ROWMILL_LEAF static void take_dense(dense_sums from, std::span<const std::int32_t> columns, void* values) {
    value* sums = static_cast<value*>(from.sums) - from.first_column;
    auto* next = static_cast<value*>(values);
#pragma GCC unroll 4
    for (const std::int32_t column : columns) *next++ = std::exchange(sums[column], Semiring::zero());
  }
};

}  // namespace

sum_leaves sum_leaves_for(type_id value_type, vector_level level) {
  sum_leaves leaves{};
  dispatch_semiring(value_type, [&]<class Semiring>(Semiring) {
    leaves = dispatch_level(level, []<class Level>(Level) {
      using chosen = loops<Semiring>;
      return sum_leaves{compiled<Level, chosen::clear>,     compiled<Level, chosen::list_segments>,
                        compiled<Level, chosen::list_rows>, compiled<Level, chosen::add_in_order>,
                        compiled<Level, chosen::scale>,     compiled<Level, chosen::add_shaped>,
                        compiled<Level, chosen::add_dense>, compiled<Level, chosen::take_dense>};
    });
  });
  return leaves;
}

}  // namespace rowmill::spgemm::cpu
