#include "spgemm/cpu/sums.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "spgemm/cpu/operand_values.hpp"
#include "spgemm/cpu/tuning.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::cpu {
namespace {

using tuning::alike_rows;

ROWMILL_LEAF bool has_no_gaps(const std::int32_t* columns, std::int64_t length) {
  return columns[length - 1] - columns[0] == length - 1;
}

/// Whether the first segments, the very first of which is not empty, have the same columns.
ROWMILL_LEAF bool start_alike(const std::int32_t* b_columns, std::span<const segment> segments) {
  if (std::ssize(segments) < alike_rows) return false;
  const std::int32_t* first = b_columns + segments[0].begin;
  const std::int64_t length = segments[0].length;
  for (int row = 1; row < alike_rows; ++row) {
    const std::int32_t* other = b_columns + segments[row].begin;
    if (segments[row].length != length || other[0] != first[0] || other[length - 1] != first[length - 1])
      return false;
    if (!has_no_gaps(first, length) && !std::equal(first, first + length, other)) return false;
  }
  return true;
}

/// Only plus-times is built for every level and unrolled, which keeps the build short.
template <class Semiring>
constexpr bool is_tuned = std::is_same_v<Semiring, plus_times<typename Semiring::value_type>>;

template <class Semiring>
struct loops {
  using value = typename Semiring::value_type;
  using operand = operand_values<Semiring>;

  ROWMILL_LEAF static void add_term(value& sum, value scale, value factor) {
    sum = Semiring::add(sum, Semiring::multiply(scale, factor));
  }

  ROWMILL_LEAF static value only_term(value scale, value factor) {
    return Semiring::add(Semiring::zero(), Semiring::multiply(scale, factor));
  }

  ROWMILL_LEAF static void clear(void* sums, std::int64_t count) {
    std::fill_n(static_cast<value*>(sums), count, Semiring::zero());
  }

  ROWMILL_LEAF static void fetch_row(later_rows& later, const std::int32_t* columns,
                                     [[maybe_unused]] operand factors) {
    if constexpr (Semiring::reads_values) {
      later.fetch_next(columns, factors.data());
    } else {
      later.fetch_next(columns);
    }
  }

  struct term_writer {
    operand scales;
    operand factors;
    void* terms;

    ROWMILL_LEAF void fetch_next(later_rows& later, const std::int32_t* columns) const {
      fetch_row(later, columns, factors);
    }

    template <int Count>
    ROWMILL_LEAF void write(std::int64_t entry, std::int64_t from, std::int64_t to) const {
      const value scale = scales[entry];
#pragma omp simd
      for (int index = 0; index < Count; ++index) {
        static_cast<value*>(terms)[to + index] = Semiring::multiply(scale, factors[from + index]);
      }
    }
  };

  ROWMILL_LEAF static std::int64_t list_segments(const scaled_segments& from, const product_list& list,
                                                 std::int64_t position) {
    const term_writer terms{operand{from.scales}, operand{from.b_values}, list.terms};
    return cpu::list_segments(list_writer{*from.b, list, terms}, from.segments, from.later, position);
  }

  ROWMILL_LEAF static std::int64_t list_rows(const window_patterns& window, const window_values& values,
                                             const row_run& run, const product_list& list,
                                             entry_starts& starts) {
    const term_writer terms{operand{values.a} + window.a.offsets[run.first], operand{values.b}, list.terms};
    return cpu::list_rows(list_writer{window.b, list, terms}, window.a, terms.factors.with(window.b), run,
                          starts);
  }

  ROWMILL_LEAF static void add_in_order(const product_list& list, std::int64_t products, std::int64_t entries,
                                        void* values, std::int32_t* columns) {
    clear(values, entries);
    auto* sums = static_cast<value*>(values);
    const auto* terms = static_cast<const value*>(list.terms);
    follow_order(list, products, columns, [=](std::int64_t slot, std::uint32_t position) {
      sums[slot] = Semiring::add(sums[slot], terms[position]);
    });
  }

  ROWMILL_LEAF static void scale(const scaled_segments& from, void* values) {
    const value by = operand{from.scales}[0];
    const auto [begin, length] = from.segments.front();
    const operand factors = operand{from.b_values} + begin;
    for (std::int64_t index = 0; index < length; ++index) {
      static_cast<value*>(values)[index] = only_term(by, factors[index]);
    }
  }

  static void scale_columns(const left_pattern& a, const window_values& from, std::int64_t first,
                            std::int64_t count, void* values) {
    const operand scales = operand{from.a} + first;
    const operand factors{from.b};
    with_columns(a, first, [=](const auto* named) {
      for (std::int64_t index = 0; index < count; ++index) {
        static_cast<value*>(values)[index] = only_term(scales[index], factors[named[index]]);
      }
    });
  }

  template <class Index>
  ROWMILL_LEAF static void add_shaped_rows(const window_patterns& window, const Index* named,
                                           const window_values& values, const shaped_rows rows, value* sums) {
    const std::int64_t* offsets = window.a.offsets + rows.first;
    const std::int64_t* b_offsets = window.b.offsets;
    const operand scales{values.a};
    const operand factors{values.b};
    const bool fetches = offsets[rows.count] - offsets[0] >= rows.count * tuning::followed_entries &&
                         can_look_ahead(window.a, offsets[rows.count]);
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const row_shape& shape = rows.shapes[rows.ids[row]];
      const std::uint16_t* slots = shape.slots;
      for (std::int64_t entry = offsets[row], end = offsets[row + 1]; entry < end; ++entry) {
        if constexpr (Semiring::reads_values) {
          if (fetches) {
            __builtin_prefetch(b_offsets + named[entry + 2 * tuning::prefetch_entries]);
            __builtin_prefetch(factors.data() + b_offsets[named[entry + tuning::prefetch_entries] + 1]);
          }
        }
        const std::int64_t* ends = b_offsets + named[entry];
        const value scale = scales[entry];
        const operand factor = factors + ends[0];
        const std::int64_t length = ends[1] - ends[0];
#pragma GCC unroll 4
        for (std::int64_t index = 0; index < length; ++index)
          add_term(sums[slots[index]], scale, factor[index]);
        slots += length;
      }
      sums += shape.entries;
    }
  }

  ROWMILL_LEAF static void add_shaped(const window_patterns& window, const window_values& values,
                                      const shaped_rows& rows, void* sums) {
    with_columns(window.a, 0, [&](const auto* named) __attribute__((always_inline)) {
      add_shaped_rows(window, named, values, rows, static_cast<value*>(sums));
    });
  }

  /// Adds `Count` segments that have the same columns, visiting each sum once.
  template <int Count>
  ROWMILL_LEAF static void add_alike(operand scales, operand factors, const segment* segments,
                                     const std::int32_t* b_columns, dense_sums to) {
    const auto [begin, length] = segments[0];
    const std::int32_t* columns = b_columns + begin;
    auto* sums = static_cast<value*>(to.sums);
    value by[Count];
    operand rows[Count];
    for (int row = 0; row < Count; ++row) {
      by[row] = scales[row];
      rows[row] = factors + segments[row].begin;
    }
    const auto add_terms = [&](value& sum, std::int64_t index) {
      value updated = sum;
      for (int row = 0; row < Count; ++row) add_term(updated, by[row], rows[row][index]);
      sum = updated;
    };
    const auto add_run = [&](std::int64_t first, std::int64_t count) __attribute__((always_inline)) {
      value* run = sums + (columns[first] - to.first_column);
#pragma omp simd
      for (std::int64_t index = 0; index < count; ++index) add_terms(run[index], first + index);
    };
    if (has_no_gaps(columns, length)) return add_run(0, length);

    constexpr int step = 4;
    const auto add_step = [&](std::int64_t index) __attribute__((always_inline)) {
      value held[step];
      std::int64_t at[step];
      for (int part = 0; part < step; ++part)
        held[part] = sums[at[part] = columns[index + part] - to.first_column];
      for (int row = 0; row < Count; ++row) {
#pragma omp simd
        for (int part = 0; part < step; ++part) add_term(held[part], by[row], rows[row][index + part]);
      }
      for (int part = 0; part < step; ++part) sums[at[part]] = held[part];
    };
    std::int64_t index = 0;
    const bool has_runs = has_no_gaps(columns, tuning::run_columns) ||
                          has_no_gaps(columns + (length - tuning::run_columns) / 2, tuning::run_columns);
    for (; has_runs && index + step <= length; index += step) {
      if (has_no_gaps(columns + index, step)) {
        add_run(index, step);
      } else {
        add_step(index);
      }
    }
    for (; index + step <= length; index += step) add_step(index);
    for (; index < length; ++index) add_terms(sums[columns[index] - to.first_column], index);
  }

  ROWMILL_LEAF static void add_dense(const scaled_segments& from, dense_sums to) {
    const operand scales{from.scales};
    const operand factors{from.b_values};
    const std::int32_t* columns = from.b->columns;
    const std::span<const segment> segments = from.segments;
    auto* sums = static_cast<value*>(to.sums);
    later_rows later = from.later;
    for (std::int64_t entry = 0; entry < std::ssize(segments); ++entry) {
      fetch_row(later, columns, factors);
      const auto [begin, length] = segments[entry];
      if (!is_tuned<Semiring> || length < tuning::min_regular_segment) {
        const value scale = scales[entry];
        for (std::int64_t at = begin; at < begin + length; ++at)
          add_term(sums[columns[at] - to.first_column], scale, factors[at]);
      } else if (start_alike(columns, segments.subspan(entry))) {
        add_alike<alike_rows>(scales + entry, factors, &segments[entry], columns, to);
        for (int row = 1; row < alike_rows; ++row, ++entry) fetch_row(later, columns, factors);
      } else {
        add_alike<1>(scales + entry, factors, &segments[entry], columns, to);
      }
    }
  }

  ROWMILL_LEAF static void take_dense(dense_sums from, std::span<const std::int32_t> columns, void* values) {
    auto* sums = static_cast<value*>(from.sums);
    auto* next = static_cast<value*>(values);
#pragma GCC unroll 4
    for (const std::int32_t column : columns)
      *next++ = std::exchange(sums[column - from.first_column], Semiring::zero());
  }

  static void add_matches(std::span<const match> matches, const window_values& values, void* sums) {
    const operand scales{values.a};
    const operand factors{values.b};
    for (const auto [a_entry, b_entry, slot] : matches)
      add_term(static_cast<value*>(sums)[slot], scales[a_entry], factors[b_entry]);
  }

  template <class Level>
  static sum_leaves leaves(Level /*level*/) {
    return {compiled<Level, clear>,      compiled<Level, list_segments>,
            compiled<Level, list_rows>,  compiled<Level, add_in_order>,
            compiled<Level, scale>,      scale_columns,
            compiled<Level, add_shaped>, compiled<Level, add_dense>,
            compiled<Level, take_dense>, add_matches};
  }
};

ROWMILL_LEAF std::int64_t list_columns_of_segments(const scaled_segments& from, const product_list& list,
                                                   std::int64_t position) {
  return list_segments(list_writer{*from.b, list, no_terms{}}, from.segments, from.later, position);
}

ROWMILL_LEAF std::int64_t list_columns_of_rows(const window_patterns& window, const window_values& /*values*/,
                                               const row_run& run, const product_list& list,
                                               entry_starts& starts) {
  return list_rows(list_writer{window.b, list, no_terms{}}, window.a, {window.b.offsets, window.b.columns},
                   run, starts);
}

void write_columns_in_order(const product_list& list, std::int64_t products, std::int64_t /*entries*/,
                            void* /*values*/, std::int32_t* columns) {
  follow_order(list, products, columns, [](auto... /*product*/) {});
}

template <class... Arguments>
void nothing(Arguments... /*arguments*/) {}

}  // namespace

sum_leaves sum_leaves_for(semiring_kind semiring, type_id value_type, vector_level level) {
  if (value_type == type_id::none) {
    return dispatch_level(level, []<class Level>(Level) {
      return sum_leaves{nothing,
                        compiled<Level, list_columns_of_segments>,
                        compiled<Level, list_columns_of_rows>,
                        write_columns_in_order,
                        nothing,
                        nothing,
                        nothing,
                        nothing,
                        nothing,
                        nothing};
    });
  }
  sum_leaves leaves{};
  dispatch_semiring(semiring, value_type, [&]<class Semiring>(Semiring) {
    if constexpr (is_tuned<Semiring>) {
      leaves = dispatch_level(level, [](auto chosen) { return loops<Semiring>::leaves(chosen); });
    } else {
      leaves = loops<Semiring>::leaves(baseline_level{});
    }
  });
  return leaves;
}

}  // namespace rowmill::spgemm::cpu
