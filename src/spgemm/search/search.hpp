// Top-k, or all within a radius, by filter and verify. Host and device code share this; cpu/search.cpp and
// gpu/search.cu walk the tiles.
//
// A query adds its terms' postings into a tile, in integers and in any order. Each is rounded up, so a cell
// bounds its pair's sum s from above. Once the query has k results the k-th is a bar, and under every measure
// a point can reach that only if s ≥ base + slope·key. So whole tiles are passed over, and terms that cannot
// add enough are left unread, as in Turtle and Flood's MaxScore. The few cells that reach the demand are
// summed again from the two lines, in the contract's order, so no bound ever shows in a result.
//
// The tiles yield the pairs with s > 0. The others are offered afterwards, for as long as they can matter.
#pragma once

#include <cfloat>
#include <cstdint>

#include "spgemm/search/distances.hpp"
#include "spgemm/search/index.hpp"
#include "spgemm/stages/epilogue.hpp"

namespace rowmill::spgemm::search {

/// Each term's rounding adds a few units to a cell, which has 32 bits.
inline constexpr std::int64_t max_query_entries = 1 << 26;

struct query_plan {
  line_shape shape;
  double scale = 0;     ///< The units of a cell in 1.
  double norm = 0;      ///< Of the query's weights, in units.
  double rounding = 0;  ///< A term's error, as a share of its weight.
  double postings = 0;  ///< That it names.
};

/// One entry of a query, in the units of a cell.
struct term_weight {
  std::int32_t weight = 0;
  std::int32_t bias = 0;  ///< Covers all rounding, and makes each positive term count.
  std::int32_t most = 0;  ///< That it can add, without the bias.

  /// `Clamps` is for Manhattan's minimum.
  template <bool Clamps>
  [[nodiscard]] ROWMILL_FUNCTION std::int32_t of(std::int32_t posting) const {
#ifdef __CUDA_ARCH__
    const std::int32_t term = __mulhi(weight, posting);
#else
    const auto term = static_cast<std::int32_t>((std::int64_t{weight} * posting) >> 32);
#endif
    return (Clamps ? (term < 0 ? 0 : term < most ? term : most) : term) + bias;
  }
};

/// What a cell must reach.
struct demand {
  double base = 0;
  double slope = 0;

  [[nodiscard]] ROWMILL_FUNCTION std::int32_t at(double key) const {
    const double units = base + (slope * key);
    return units >= 1 ? (units < INT32_MAX ? static_cast<std::int32_t>(units) : INT32_MAX) : 1;
  }

  /// The least among some positions.
  [[nodiscard]] ROWMILL_FUNCTION std::int32_t among(const index_view& index, std::int64_t first,
                                                    int count) const {
    return at(index.key_at(slope >= 0 ? first : first + count - 1));
  }
};

/// The greater merit ranks first: a product's value, or minus a distance.
struct result {
  double merit = 0;
  std::int32_t column = -1;  ///< −1 for none.

  [[nodiscard]] ROWMILL_FUNCTION bool precedes(const result& other) const {
    return merit > other.merit || (merit == other.merit && column < other.column);
  }
};

struct overlap {
  double sum = 0;
  std::int64_t first_entry = -1;  ///< Of the query, that the point shares.
};

/// Row i has room for `places` results from i·places on, and counts those that do not fit too. Given
/// `starts`, the rows that had too many are searched again, into room for all.
struct search_output {
  std::int64_t places = 0;
  std::int64_t* counts = nullptr;
  std::int32_t* columns = nullptr;
  double* merits = nullptr;
  const std::int64_t* starts = nullptr;

  [[nodiscard]] ROWMILL_FUNCTION index_range room_of(std::int64_t row) const {
    if (starts == nullptr) return {row * places, (row + 1) * places};
    return starts[row + 1] - starts[row] > places ? index_range{starts[row], starts[row + 1]} : index_range{};
  }
};

/// Rows are the window's, from 0.
struct request {
  measure kind = measure::sum;
  index_view index;
  real_rows queries;
  real_rows terms;  ///< B, exactly.
  double length = 0;
  epilogue stages;  ///< The filters.
  double alpha = 1;
  bool in_float = false;  ///< Of the sums, or of the distances that are returned.

  std::int64_t k = 0;        ///< 0 for all that reach the floor.
  double floor = -HUGE_VAL;  ///< The bar of a row that has fewer.
  double radius = HUGE_VAL;
  bool are_values_positive = false;  ///< In both operands.

  index_range rows;
  const query_plan* plans = nullptr;

  [[nodiscard]] ROWMILL_FUNCTION index_range entries_of(std::int64_t row) const {
    return queries[rows.first + row];
  }

  /// What the index's values are multiplied by.
  [[nodiscard]] ROWMILL_FUNCTION double multiplier(const line_shape& shape, std::int64_t entry) const {
    const double value = queries.values[entry];
    return kind == measure::manhattan ? copysign(1.0, value) : shape.indexed(kind, value);
  }

  [[nodiscard]] ROWMILL_FUNCTION query_plan plan_of(std::int64_t row) const {
    constexpr double total_units = 0x1p29;
    const index_range entries = entries_of(row);
    query_plan plan{is_distance(kind) ? distance_shape(kind, queries, rows.first + row, length)
                                      : line_shape{}};
    double total = 0;
    double squares = 0;
    for (std::int64_t entry = entries.first; entry < entries.end; ++entry) {
      const double weight = multiplier(plan.shape, entry);
      total += fabs(weight) * index.term_peaks[queries.columns[entry]];
      squares += weight * weight;
      plan.postings += static_cast<double>(terms[queries.columns[entry]].size());
    }
    plan.scale = total_units / fmax(total, min_trusted_size);
    plan.norm = sqrt(squares + min_trusted_size) * plan.scale;
    // Two of a posting's levels, and the rounding of a sum in float.
    plan.rounding =
        0x1p-15 + (kind == measure::sum && in_float ? static_cast<double>(entries.size() + 2) * 0x1p-24 : 0);
    return plan;
  }

  [[nodiscard]] ROWMILL_FUNCTION term_weight weight_of(const query_plan& plan, std::int64_t entry) const {
    const double peak = multiplier(plan.shape, entry) * index.term_peaks[queries.columns[entry]] * plan.scale;
    const double weight = peak * ((1 << cell_bits) / largest_level);
    const double most =
        kind == measure::manhattan ? fmin(fabs(peak), fabs(queries.values[entry]) * plan.scale) : fabs(peak);
    return {static_cast<std::int32_t>(weight), static_cast<std::int32_t>(fabs(weight) * plan.rounding) + 4,
            static_cast<std::int32_t>(most)};
  }

  /// The most that a cell of this tile can be worth to terms of this norm, by Cauchy and Schwarz.
  [[nodiscard]] ROWMILL_FUNCTION double reach(const query_plan& plan, double norm, std::int32_t tile) const {
    return (norm * index.tile_norms[tile] * (1 + plan.rounding)) + 2;
  }

  /// The margins cover the rounding of a merit, even to float.
  [[nodiscard]] ROWMILL_FUNCTION demand demand_of(std::int64_t row, double bar) const {
    constexpr double margin = 0x1p-20;
    const query_plan& plan = plans[row];
    const double size = plan.shape.size;
    const auto in_units = [&](double base, double slope) {
      return demand{base * plan.scale, slope * plan.scale};
    };
    if (!is_distance(kind)) {
      const double least =
          ((fmin(bar, FLT_MAX) * (1 - margin)) - 0x1p-140) / (alpha * stages.weights.rows[rows.first + row]);
      if (!(least > 0)) return {};
      if (kind == measure::sum)
        return in_units(least, least * stages.weights.shrink * stages.weights.rows[rows.first + row]);
      const score_parameters& given = stages.score.parameters;
      const double squares = stages.score.rows.squares[rows.first + row];
      if (kind == measure::cosine_score) return in_units(least * sqrt(squares), least * given.shrink);
      const double share = least / fmax(1 + (least * given.excess), margin);
      return in_units(share * ((given.alpha * squares) + given.shrink), share * given.beta);
    }
    const double farthest = -bar * (1 + margin);
    if (kind == measure::euclidean || kind == measure::manhattan) {
      const double spared = (kind == measure::euclidean ? farthest * farthest : farthest) + min_trusted_size;
      return in_units(((size * (1 - margin)) - spared) / 2, (1 - margin) / 2);
    }
    const double least = 1 - margin - farthest;
    if (is_angular(kind)) return in_units(least, plan.shape.key);
    const double share = least <= 0 ? 0 : least / (kind == measure::dice ? 2 : 1 + least);
    return in_units(share * size, share);
  }

  [[nodiscard]] ROWMILL_FUNCTION bool allows_column(std::int64_t row, std::int64_t column) const {
    return !stages.active.has(stage::allow) || stages.allow.for_row<double>(rows.first + row)(column, 0.0);
  }

  /// Cheap enough to ask of every cell that reaches the demand.
  [[nodiscard]] ROWMILL_FUNCTION bool allows(std::int64_t row, std::int64_t position) const {
    return position < index.count &&
           (!stages.active.has(stage::allow) || allows_column(row, index.column_at(position)));
  }

  [[nodiscard]] ROWMILL_FUNCTION bool passes_position(std::int64_t row, std::int64_t position) const {
    if (!stages.active.has(stage::band) && !stages.active.has(stage::mask)) return true;
    const std::int64_t column = index.column_at(position);
    return (!stages.active.has(stage::band) || stages.band.for_row<double>(rows.first + row)(column, 0.0)) &&
           (!stages.active.has(stage::mask) || stages.mask.for_row<double>(rows.first + row)(column, 0.0));
  }

  /// `match(visit)` calls `visit(query's entry, point's entry)` for the shared positions, in rising order.
  template <class Match>
  [[nodiscard]] ROWMILL_FUNCTION overlap overlap_of(std::int64_t row, std::int64_t column,
                                                    Match match) const {
    const bool has_units = is_angular(kind);
    if (has_units && (plans[row].shape.size == 0 || index.shapes[column].size == 0)) return {};
    const double query_unit = has_units ? plans[row].shape.unit : 1;
    const double point_unit = has_units ? index.shapes[column].unit : 1;
    const bool rounds = kind == measure::sum && in_float;
    overlap found;
    match([&](std::int64_t entry, std::int64_t other) {
      const double term =
          shared_term(kind, queries.values[entry], query_unit, index.points.values[other], point_unit);
      // The product of two floats is exact in double, so it is rounded once.
      found.sum = rounds ? static_cast<float>(found.sum) + static_cast<float>(term) : found.sum + term;
      if (found.first_entry < 0) found.first_entry = entry;
    });
    return found;
  }

  [[nodiscard]] ROWMILL_FUNCTION overlap overlap_of(std::int64_t row, std::int64_t column) const {
    return overlap_of(row, column, [&](auto visit) {
      for_each_shared(queries, entries_of(row), index.points, index.points[column], visit);
    });
  }

  /// The pair's result, if the filters keep it.
  [[nodiscard]] ROWMILL_FUNCTION result judge(std::int64_t row, std::int64_t column, double sum) const {
    const auto kept = [&](double merit) { return result{merit, static_cast<std::int32_t>(column)}; };
    if (kind == measure::sum && in_float) {
      auto value = static_cast<float>(sum);
      return stages.keeps(stages.active, rows.first + row, column, value) ? kept(value) : result{};
    }
    if (!stages.keeps(stages.active, rows.first + row, column, sum)) return {};
    if (!is_distance(kind)) return kept(sum);
    const double distance = pair_of(row, column).distance(kind, sum);
    const double rounded = in_float ? static_cast<float>(distance) : distance;
    // Cosines that are equal may differ in double's last bits, so they tie as they are returned.
    return rounded <= radius ? kept(-(kind == measure::cosine ? rounded : distance)) : result{};
  }

  [[nodiscard]] ROWMILL_FUNCTION line_pair pair_of(std::int64_t row, std::int64_t column) const {
    return {queries,      entries_of(row),      plans[row].shape,
            index.points, index.points[column], index.shapes[column],
            length};
  }
};

/// Which pairs a caller of `weigh` offers, so that none comes twice.
struct claim {
  enum : std::int8_t { positive, twin, apart, nonpositive } pairs = positive;
  std::int64_t first_entry = -1;  ///< For `nonpositive`.
};

ROWMILL_FUNCTION inline result weigh(const request& all, std::int64_t row, std::int64_t column, overlap found,
                                     claim own) {
  if ((found.sum > 0) != (own.pairs == claim::positive)) return {};
  if (own.pairs == claim::nonpositive && found.first_entry != own.first_entry) return {};
  if ((own.pairs == claim::twin || own.pairs == claim::apart) &&
      all.pair_of(row, column).are_equal_without_distance(all.kind) != (own.pairs == claim::twin))
    return {};
  return all.judge(row, column, found.sum);
}

}  // namespace rowmill::spgemm::search
