#include "spgemm/cpu/sums.hpp"

#include <algorithm>
#include <utility>

#include "spgemm/cpu/tuning.hpp"
#include "spgemm/semiring.hpp"

namespace rowmill::spgemm::cpu {
namespace {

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

  ROWMILL_LEAF static std::int64_t list_terms(const scaled_segments& from, void* terms) {
    // A fixed number of terms needs no branch; the next segment overwrites those that were too many.
    constexpr std::int64_t step = std::is_arithmetic_v<value> ? 8 : 2;
    const auto* scale = static_cast<const value*>(from.scales);
    const auto* factors = static_cast<const value*>(from.b_values);
    const std::int64_t last_safe = from.b->nnz - step;
    auto* next = static_cast<value*>(terms);
    for (const auto [begin, length] : from.segments) {
      if (begin + length > last_safe) [[unlikely]] {
        multiply_all(*scale, factors + begin, length, next);
      } else {
        std::int64_t done = 0;
        do {
          multiply_all(*scale, factors + begin + done, step, next + done);
          asm("");  // Keeps the compiler from vectorising across steps.
        } while ((done += step) < length);
      }
      next += length;
      ++scale;
    }
    return next - static_cast<value*>(terms);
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

  ROWMILL_LEAF static void add_run(value scale, const value* __restrict factors, std::int64_t count,
                                   value* __restrict sums) {
    for (std::int64_t index = 0; index < count; ++index) add_term(sums[index], scale, factors[index]);
  }

  ROWMILL_LEAF static void add_dense(const scaled_segments& from, dense_sums to) {
    const auto* scales = static_cast<const value*>(from.scales);
    const auto* b_values = static_cast<const value*>(from.b_values);
    const std::int32_t* b_columns = from.b->columns;
    const std::span<const segment> segments = from.segments;
    value* sums = static_cast<value*>(to.sums) - to.first_column;
    for (std::size_t entry = 0; entry < segments.size(); ++entry) {
      const std::int64_t ahead =
          segments[std::min(entry + tuning::prefetch_entries, segments.size() - 1)].begin;
      __builtin_prefetch(b_columns + ahead);
      __builtin_prefetch(b_values + ahead);
      const auto [begin, length] = segments[entry];
      const value scale = scales[entry];
      const std::int32_t* columns = b_columns + begin;
      const value* factors = b_values + begin;
      if (length >= 16 && columns[length - 1] - columns[0] == length - 1) {
        add_run(scale, factors, length, sums + columns[0]);
        continue;
      }
      std::int64_t index = 0;
      for (; index + 4 <= length; index += 4) {
        for (int part = 0; part < 4; ++part)
          add_term(sums[columns[index + part]], scale, factors[index + part]);
      }
      for (; index < length; ++index) add_term(sums[columns[index]], scale, factors[index]);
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
      return sum_leaves{
          Level::template compiled<chosen::clear>,        Level::template compiled<chosen::list_terms>,
          Level::template compiled<chosen::add_in_order>, Level::template compiled<chosen::scale>,
          Level::template compiled<chosen::add_dense>,    Level::template compiled<chosen::take_dense>};
    });
  });
  return leaves;
}

}  // namespace rowmill::spgemm::cpu
