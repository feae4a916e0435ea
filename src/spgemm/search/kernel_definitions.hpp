// The bodies of kernels.hpp, which search/kernels.cpp and search/kernels.cu compile.
#pragma once

#include <rowmill/sparse/transpose.hpp>

#include "sparse/kernels/selection.hpp"
#include "spgemm/search/kernels.hpp"

namespace rowmill::spgemm::search {

struct survey_joiner {
  ROWMILL_FUNCTION static void init(value_survey& survey) { survey = {}; }
  ROWMILL_FUNCTION static void join(value_survey& into, const value_survey& from) {
    into = {from.least < into.least ? from.least : into.least,
            from.greatest > into.greatest ? from.greatest : into.greatest, into.count + from.count,
            into.not_positive + from.not_positive};
  }
};

template <class Executor, class Read>
value_survey survey(const Executor& exec, std::int64_t count, const Read& read) {
  value_survey found;
  parallel_reduce(
      range_policy{exec, count},
      ROWMILL_LAMBDA(std::int64_t at, value_survey& partial) {
        const double value = read(at);
        survey_joiner::join(partial, {value == 0 ? HUGE_VAL : fabs(value),
                                      std::isnan(value) ? HUGE_VAL : fabs(value), 1, value > 0 ? 0 : 1});
      },
      reduce_into(found, survey_joiner{}));
  return found;
}

template <class Executor>
value_survey kernels<Executor>::survey_values(const any_csr_view& matrix) const {
  const real_rows rows{matrix};
  return survey(exec, matrix.nnz, ROWMILL_LAMBDA(std::int64_t entry) { return rows.values[entry]; });
}

template <class Executor>
value_survey kernels<Executor>::survey_scales(const any_csr_view& matrix, line_weights scales) const {
  const real_rows rows{matrix};
  return survey(
      exec, matrix.rows,
      ROWMILL_LAMBDA(std::int64_t row) { return rows[row].size() > 0 ? scales[row] : 1.0; });
}

template <class Executor>
std::int64_t kernels<Executor>::count_allowed(const std::uint8_t* flags, std::int64_t count) const {
  // A byte counts a run, so that the CPU adds whole vectors.
  static constexpr int run = sparse::is_gpu<Executor> ? 4 : 192;
  std::int64_t allowed = 0;
  parallel_reduce(
      range_policy{exec, detail::divide_up(count, run)},
      ROWMILL_LAMBDA(std::int64_t part, std::int64_t& sum) {
        const std::uint8_t* own = flags + (part * run);
        const std::int64_t length = count - (part * run) < run ? count - (part * run) : run;
        std::uint8_t found = 0;
        for (std::int64_t at = 0; at < length; ++at)
          found = static_cast<std::uint8_t>(found + (own[at] != 0 ? 1 : 0));
        sum += found;
      },
      allowed);
  return allowed;
}

template <class Executor>
double kernels<Executor>::typical_length(const any_csr_view& b) const {
  // The pairs of sampled entries that fall into one column tell the sum of the squared lengths.
  constexpr std::int64_t stride = 13;
  const buffer counters{exec, b.cols, sizeof(std::int32_t)};
  zero_bytes(exec, counters.data(), counters.bytes());
  auto* counts = elements_of<std::int32_t>(counters);
  const sparse::index_reader columns = sparse::columns_of(b);
  parallel_for(
      range_policy{exec, b.nnz / stride},
      ROWMILL_LAMBDA(std::int64_t sample) { atomic_add(counts + columns[sample * stride], 1); });
  double pairs = 0;
  parallel_reduce(
      range_policy{exec, b.cols},
      ROWMILL_LAMBDA(std::int64_t column, double& sum) { sum += counts[column] * (counts[column] - 1.0); },
      pairs);
  return pairs * stride * stride / static_cast<double>(b.nnz);
}

/// A product's scale goes into its postings, and so does a cosine's norm.
ROWMILL_FUNCTION inline line_shape shape_of(const index_recipe& recipe, const real_rows& points,
                                            std::int64_t column) {
  if (is_distance(recipe.kind)) return distance_shape(recipe.kind, points, column, recipe.length);
  if (points[column].size() == 0) return {};
  const double scale = recipe.scales[column];
  if (recipe.kind == measure::sum) return {.factor = scale, .key = recipe.is_shrunk ? as_key(scale) : 0};
  const double squares = recipe.squares[column];
  if (recipe.kind == measure::tversky_score) return {.key = as_key(squares)};
  const double inverse = squares > 0 ? 1 / sqrt(squares) : 0;
  return {.factor = scale * inverse, .key = recipe.is_shrunk ? as_key(inverse) : 0};
}

template <class T, class Executor>
T* make_array(const Executor& exec, buffer& owner, std::int64_t count, bool cleared = false) {
  owner = {exec, count, sizeof(T)};
  if (cleared) zero_bytes(exec, owner.data(), owner.bytes());
  return elements_of<T>(owner);
}

/// The steps of `build`, in their order.
template <class Executor>
struct index_builder {
  const Executor& exec;
  point_index& made;
  index_recipe recipe;

  void shape_points() const {
    const real_rows points = made.view.points;
    const std::int64_t count = points.bounds.rows;
    auto* shapes = make_array<line_shape>(exec, made.shapes, count);
    made.view.shapes = shapes;
    const index_recipe how = recipe;
    parallel_for(
        range_policy{exec, count},
        ROWMILL_LAMBDA(std::int64_t column) { shapes[column] = shape_of(how, points, column); });
    if (recipe.kind < measure::cosine) return;
    const auto found = sparse::select(
        exec, count, ROWMILL_LAMBDA(std::int64_t first, int width) {
          std::uint64_t bits = 0;
          for (int bit = 0; bit < width; ++bit) bits |= std::uint64_t{shapes[first + bit].size == 0} << bit;
          return bits;
        });
    const sparse::selection_view picked = found.view();
    auto* undefined = make_array<std::int32_t>(exec, made.undefined, found.count);
    made.view.undefined = undefined;
    made.view.undefined_count = found.count;
    parallel_for(
        range_policy{exec, found.count > 0 ? count : 0}, ROWMILL_LAMBDA(std::int64_t column) {
          if (picked.has(column)) undefined[picked.before(column)] = static_cast<std::int32_t>(column);
        });
  }

  void order_points() const {
    index_view& view = made.view;
    const std::int64_t count = view.count = view.points.bounds.rows;
    const measure kind = recipe.kind;
    const std::uint8_t* allowed = recipe.allowed;
    const bool has_keys =
        kind == measure::sum || kind == measure::cosine_score ? recipe.is_shrunk : kind != measure::cosine;
    if (!has_keys && allowed == nullptr) return;
    const buffer numbers{exec, 2 * count, sizeof(double)};
    auto* is_indexed = elements_of<double>(numbers);
    double* unordered = is_indexed + count;
    const line_shape* shapes = view.shapes;
    parallel_for(
        range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t column) {
          is_indexed[column] = allowed == nullptr || allowed[column] != 0 ? 1 : 0;
          unordered[column] = shapes[column].key;
        });
    made.groups =
        line_kernels<Executor>{exec}.group_by_tilt({.squares = is_indexed, .tilts = unordered}, count);
    const auto* order = view.order = static_cast<const std::int64_t*>(made.groups->view().columns);
    if (allowed != nullptr) view.count = kernels<Executor>{exec}.count_allowed(allowed, count);
    auto* positions = make_array<std::int32_t>(exec, made.positions, count);
    view.positions = positions;
    parallel_for(
        range_policy{exec, count}, ROWMILL_LAMBDA(std::int64_t position) {
          positions[order[position]] = static_cast<std::int32_t>(position);
        });
    if (!has_keys) return;
    auto* keys = make_array<double>(exec, made.keys, view.count);
    view.keys = keys;
    parallel_for(
        range_policy{exec, view.count},
        ROWMILL_LAMBDA(std::int64_t position) { keys[position] = unordered[order[position]]; });
  }

  void measure_tiles() const {
    made.view.tile_cells = tile_cells_for(exec, made.view.count);
    made.view.min_dense_count = made.view.tile_cells / cells_per_dense_posting(exec);
    auto* norms = make_array<double>(exec, made.tile_norms,
                                     detail::divide_up(made.view.count, made.view.tile_cells), true);
    made.view.tile_norms = norms;
    const index_view view = made.view;
    const measure kind = recipe.kind;
    parallel_for(
        range_policy{exec, view.count}, ROWMILL_LAMBDA(std::int64_t position) {
          const std::int64_t column = view.column_at(position);
          const index_range line = view.points[column];
          double squares = min_trusted_size;
          for (std::int64_t entry = line.first; entry < line.end; ++entry) {
            const double value = view.shapes[column].indexed(kind, view.points.values[entry]);
            squares += value * value;
          }
          raise_to(norms + (position / view.tile_cells), sqrt(squares));
        });
  }

  /// `lists` is B with positions for columns.
  void list_postings(const any_csr_view& lists) const {
    const index_view view = made.view;
    const measure kind = recipe.kind;
    const real_rows terms{lists};
    const auto cells = static_cast<std::uint32_t>(view.tile_cells);
    // By position, they are read in the order of the postings.
    const buffer multipliers{exec, 2 * view.count, sizeof(double)};
    auto* factors = elements_of<double>(multipliers);
    parallel_for(
        range_policy{exec, view.count}, ROWMILL_LAMBDA(std::int64_t position) {
          factors[2 * position] = view.shapes[view.column_at(position)].unit;
          factors[(2 * position) + 1] = view.shapes[view.column_at(position)].factor;
        });
    const posting_reader read{kind, terms, factors, cells};

    auto* peaks = make_array<double>(exec, made.term_peaks, lists.rows, true);
    sparse::for_each_entry(
        exec, terms.bounds, 0, lists.nnz, ROWMILL_LAMBDA(std::int64_t term, std::int64_t entry) {
          raise_to(peaks + term, fabs(read.value(entry)));
        });
    const auto starts = sparse::select_entries(
        exec, lists, ROWMILL_LAMBDA(std::int64_t term, std::int64_t entry) {
          return entry == terms.bounds[term] || read.tile(entry) != read.tile(entry - 1);
        });
    const sparse::selection_view is_start = starts.view();
    auto* term_segments = make_array<std::int64_t>(exec, made.term_segments, lists.rows + 1);
    parallel_for(
        range_policy{exec, lists.rows + 1},
        ROWMILL_LAMBDA(std::int64_t term) { term_segments[term] = is_start.before(terms.bounds[term]); });
    auto* segments = make_array<segment>(exec, made.segments, starts.count);
    auto* postings = make_array<std::int32_t>(exec, made.postings, lists.nnz + cell_granule);
    zero_bytes(exec, postings + lists.nnz, cell_granule * sizeof(std::int32_t));
    const std::int64_t nnz = lists.nnz;
    sparse::for_each_entry(
        exec, terms.bounds, 0, nnz, ROWMILL_LAMBDA(std::int64_t term, std::int64_t entry) {
          const double level = peaks[term] > 0 ? ::floor(read.value(entry) / peaks[term] * largest_level) : 0;
          postings[entry] = (static_cast<std::int32_t>(level) * (1 << cell_bits)) + read.cell(entry);
          if (!is_start.has(entry)) return;
          std::int64_t end = entry + 1;
          while (end < nnz && !is_start.has(end)) ++end;
          segments[is_start.before(entry)] = {entry, read.tile(entry),
                                              static_cast<std::int32_t>(end - entry)};
        });
    made.view.term_peaks = peaks;
    made.view.term_segments = term_segments;
    made.view.segments = segments;
    made.view.postings = postings;
    spread_dense_segments(starts.count, is_start, nnz);
  }

  void spread_dense_segments(std::int64_t count, sparse::selection_view is_start, std::int64_t nnz) const {
    const index_view view = made.view;
    auto* segments = elements_of<segment>(made.segments);
    const auto dense = sparse::select(
        exec, count, ROWMILL_LAMBDA(std::int64_t first, int width) {
          std::uint64_t bits = 0;
          for (int bit = 0; bit < width; ++bit)
            bits |= std::uint64_t{view.is_dense(segments[first + bit])} << bit;
          return bits;
        });
    if (dense.count == 0) return;
    const sparse::selection_view picked = dense.view();
    auto* levels = make_array<std::int16_t>(exec, made.dense_levels, dense.count * view.tile_cells, true);
    made.view.dense_levels = levels;
    parallel_for(
        range_policy{exec, nnz}, ROWMILL_LAMBDA(std::int64_t entry) {
          const std::int64_t own = is_start.before(entry + 1) - 1;
          if (!picked.has(own)) return;
          const std::int64_t first = picked.before(own) * view.tile_cells;
          levels[first + static_cast<std::uint16_t>(view.postings[entry])] =
              static_cast<std::int16_t>(view.postings[entry] >> cell_bits);
          if (is_start.has(entry)) segments[own].first = first;
        });
  }

  struct posting_reader {
    measure kind;
    real_rows terms;
    const double* factors;
    std::uint32_t cells;

    [[nodiscard]] ROWMILL_FUNCTION double value(std::int64_t entry) const {
      const double* own = factors + (2 * terms.columns[entry]);
      return line_shape{.unit = own[0], .factor = own[1]}.indexed(kind, terms.values[entry]);
    }
    [[nodiscard]] ROWMILL_FUNCTION std::int32_t tile(std::int64_t entry) const {
      return static_cast<std::int32_t>(static_cast<std::uint32_t>(terms.columns[entry]) / cells);
    }
    [[nodiscard]] ROWMILL_FUNCTION std::int32_t cell(std::int64_t entry) const {
      return static_cast<std::int32_t>(static_cast<std::uint32_t>(terms.columns[entry]) % cells);
    }
  };

  /// Numbers that are not negative rise as their bits do.
  ROWMILL_FUNCTION static void raise_to(double* place, double number) {
    if (atomic_load(place) < number)
      atomic_fetch_max(reinterpret_cast<std::int64_t*>(place), detail::same_bits_as<std::int64_t>(number));
  }
};

template <class Executor>
void kernels<Executor>::build(point_index& index, const any_csr_view& b, const any_csr_view& points,
                              const index_recipe& recipe) const {
  index.view.points = real_rows{points};
  const index_builder<Executor> steps{exec, index, recipe};
  steps.shape_points();
  steps.order_points();
  steps.measure_tiles();
  if (index.view.order == nullptr) return steps.list_postings(b);
  const any_csr lists =
      transpose(exec, spgemm::kernels<Executor>{exec}
                          .gather_rows(points, 1, {index.view.order, type_id::int64, index.view.count})
                          .view(structure::sorted));
  steps.list_postings(lists);
}

template <class Executor>
void kernels<Executor>::plan_queries(const request& all, query_plan* plans) const {
  parallel_for(
      range_policy{exec, all.rows.size()},
      ROWMILL_LAMBDA(std::int64_t row) { plans[row] = all.plan_of(row); });
}

template <class Executor>
void kernels<Executor>::pack(const request& all, const search_output& first, const search_output& second,
                             const any_csr_arrays& rows) const {
  const sparse::row_bounds bounds = sparse::bounds_of(rows.view());
  const sparse::entry_writer out = sparse::entries_of(rows);
  const bool negates = is_distance(all.kind);
  sparse::for_each_entry(
      exec, bounds, 0, rows.nnz, ROWMILL_LAMBDA(std::int64_t row, std::int64_t entry) {
        const bool has_fitted = bounds[row + 1] - bounds[row] <= first.places;
        const search_output& from = has_fitted ? first : second;
        const std::int64_t place = has_fitted ? (row * first.places) + entry - bounds[row] : entry;
        const double value = negates ? 0 - from.merits[place] : from.merits[place];
        out.set_column(entry, from.columns[place]);
        if (out.value_type == type_id::float64) {
          static_cast<double*>(out.values)[entry] = value;
        } else {
          static_cast<float*>(out.values)[entry] = static_cast<float>(value);
        }
      });
}

}  // namespace rowmill::spgemm::search
