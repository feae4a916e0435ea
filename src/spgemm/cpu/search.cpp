// The CPU's search: a thread takes a query through the tiles. See search/search.hpp.
#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <span>

#include "spgemm/cpu/ranking.hpp"
#include "spgemm/cpu/search_floor.hpp"
#include "spgemm/cpu/search_leaves.hpp"
#include "spgemm/cpu/task_list.hpp"
#include "spgemm/search/kernels.hpp"
#include "spgemm/search/leftovers.hpp"

namespace rowmill::spgemm::search {
namespace {

using cpu::scratch_array;

/// Candidates wait, so many for each of the k places, since the bar may yet rise past them.
constexpr std::int64_t waiting_per_place = 6;
constexpr std::int64_t min_waiting = 64;

/// A tile with fewer postings than one for so many cells is read back through them, and not scanned.
constexpr int scanned_cells_per_posting = 48;

/// Skipped terms may make up a share of the demand. The greater it is, the more cells reach the rest, so it
/// rises only while those cost far less than is spared.
constexpr double max_skipped_share = 0.8;
constexpr double min_skipped_share = 0.05;
constexpr double skipped_share_rise = 1.005;
constexpr double skipped_share_fall = 0.9;

/// In postings, and about ten times too high to that end.
constexpr double postings_per_candidate = 2000;
constexpr double postings_per_lookup = 70;

/// Up to so many entries a query has cells of 16 bits. Each entry makes them one unit in 16,384 less sharp.
constexpr std::int64_t max_narrow_entries = 24;

/// The demand is taken anew for each so many cells.
constexpr int demand_cells = 4096;

struct query_term {
  const segment* next;
  const segment* end;
  term_weight weight;
  double square;    ///< Of its share in the query's norm.
  double priority;  ///< Postings for each unit that it can add. The greatest are skipped first.
};

struct candidate {
  double surplus;
  std::int32_t position;
  std::int32_t bound;
};

/// Finds a point's shared positions by a hash table of the query's.
class query_table {
 public:
  query_table(const cpu_executor& exec, std::int64_t longest_query) : slots_{exec, slots_for(longest_query)} {
    std::ranges::fill(slots_, 0);
  }

  static std::int64_t slots_for(std::int64_t entries) {
    // Most of a point's entries should meet an empty slot, in a table that stays in the cache.
    constexpr std::int64_t roomy_slots = 1 << 14;
    return static_cast<std::int64_t>(
        std::bit_ceil<std::uint64_t>(std::max(std::min(32 * (entries + 1), roomy_slots), 4 * entries)));
  }

  void hold(const real_rows& queries, index_range entries) {
    std::fill_n(slots_.begin(), mask_ + 1, 0);
    mask_ = slots_for(entries.size()) - 1;
    first_ = entries.first;
    columns_ = queries.columns;
    for (std::int64_t entry = entries.first; entry < entries.end; ++entry) {
      std::uint64_t slot = slot_of(columns_[entry]);
      while (slots_[slot] != 0) slot = (slot + 1) & mask_;
      slots_[slot] = static_cast<std::int32_t>(entry - first_ + 1);
    }
  }

  template <class Visit>
  void for_each_shared(const real_rows& points, index_range line, Visit visit) const {
    constexpr int batch = 64;
    for (std::int64_t first = line.first; first < line.end; first += batch) {
      std::uint64_t hits = 0;
      const auto count = static_cast<int>(std::min<std::int64_t>(batch, line.end - first));
      for (int at = count - 1; at >= 0; --at)
        hits = (2 * hits) + (slots_[slot_of(points.columns[first + at])] != 0 ? 1 : 0);
      for (; hits != 0; hits &= hits - 1) {
        const std::int64_t other = first + std::countr_zero(hits);
        const std::int64_t column = points.columns[other];
        std::uint64_t slot = slot_of(column);
        while (slots_[slot] != 0 && columns_[first_ + slots_[slot] - 1] != column) slot = (slot + 1) & mask_;
        if (slots_[slot] != 0) visit(first_ + slots_[slot] - 1, other);
      }
    }
  }

 private:
  [[nodiscard]] std::uint64_t slot_of(std::int64_t column) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
    return (column * golden_ratio >> 32U) & mask_;
  }

  scratch_array<std::int32_t> slots_;
  std::uint64_t mask_ = 0;
  std::int64_t first_ = 0;
  sparse::index_reader columns_{};
};

/// Where `allow` leaves few of the indexed points, most cells that reach the demand are of others, so the
/// scan gets a bit for each position. It gets none where setting them would cost more than it saves.
void mark_allowed_positions(const cpu_executor& exec, const request& all,
                            scratch_array<std::uint64_t>& bits) {
  constexpr std::int64_t samples = 256;
  constexpr std::int64_t min_points_per_allowed = 3;
  constexpr std::int64_t max_allowed_per_query = 8000;
  const index_view& index = all.index;
  const std::uint8_t* flags = all.stages.allow.flags;
  const std::int64_t count = index.points.bounds.rows;
  if (!all.stages.active.has(stage::allow) || all.stages.allow.is_transposed || index.count < count) return;
  std::int64_t sampled = 0;
  for (std::int64_t sample = 0; sample < samples; ++sample)
    sampled += flags[sample * count / samples] != 0 ? 1 : 0;
  if (sampled * count / samples >
      std::min(count / min_points_per_allowed, max_allowed_per_query * all.rows.size()))
    return;

  bits = {exec, detail::divide_up(count, index.tile_cells) * (index.tile_cells / cell_granule)};
  std::ranges::fill(bits, 0);
  for (std::int64_t first = 0; first < count; first += cell_granule) {
    std::array<std::uint8_t, cell_granule> raised{};
    const std::int64_t length = std::min<std::int64_t>(cell_granule, count - first);
    for (std::int64_t at = 0; at < length; ++at) raised[at] = flags[first + at] != 0 ? cpu::raised_flag : 0;
    std::uint64_t word = cpu::baseline_level::pack_flags(raised.data());
    if (index.positions == nullptr) bits[first / cell_granule] = std::exchange(word, 0);
    for (; word != 0; word &= word - 1) {
      const std::int32_t position = index.positions[first + std::countr_zero(word)];
      bits[position / cell_granule] |= std::uint64_t{1} << (position % cell_granule);
    }
  }
}

std::int64_t waiting_for(std::int64_t k) { return (waiting_per_place * k) + min_waiting; }

/// One thread's. It is the `Team` of leftovers.hpp.
class alignas(2 * cpu::cache_line) searcher {
 public:
  static constexpr int size = 1;

  searcher(const cpu_executor& exec, const request& all, const search_output& out, std::int64_t longest_query,
           std::span<const std::uint64_t> allowed)
      : all_{all},
        index_{all.index},
        out_{out},
        allowed_{allowed},
        narrow_{exec, index_.tile_cells, all.kind == measure::manhattan},
        wide_{exec, longest_query > max_narrow_entries ? index_.tile_cells : 0,
              all.kind == measure::manhattan},
        terms_{exec, longest_query},
        parts_{exec, longest_query},
        skipped_{exec, longest_query},
        waiting_{exec, waiting_for(all.k)},
        floors_{exec, all.k},
        ranked_{exec, all.k},
        best_{ranked_},
        table_{exec, longest_query},
        hits_{exec, std::min(demand_cells, index_.tile_cells)} {}

  void search_row(std::int64_t row) {
    room_ = out_.room_of(row);
    if (room_.size() == 0) return;
    row_ = row;
    found_ = 0;
    floors_.clear();
    floor_ = -HUGE_VAL;
    merit_ = {all_, row};
    demand_ = all_.demand_of(row, bar());
    table_.hold(all_.queries, all_.entries_of(row));
    const std::span<query_term> terms = list_terms();

    const bool is_narrow = std::ssize(terms) <= max_narrow_entries;
    if (is_narrow) slack_ += std::ssize(terms) << dropped_bits<std::int16_t>;
    for (std::int32_t tile = 0; tile != INT32_MAX;)
      tile = is_narrow ? search_tile(terms, tile, narrow_) : search_tile(terms, tile, wide_);
    if (all_.k > 0) raise_floor();
    verify_waiting();
    offer_leftovers(all_, row, *this);
    if (all_.k > 0) found_ = best_.take(out_.columns + room_.first, out_.merits + room_.first);
    if (out_.starts == nullptr) out_.counts[row] = found_;
  }

  static int rank() { return 0; }
  [[nodiscard]] result worst() const {
    return is_full() ? result{best_.worst().value, best_.worst().column} : result{};
  }
  [[nodiscard]] double bar() const { return is_full() ? best_.worst().value : all_.floor; }

  [[gnu::noinline]] void offer(std::int64_t column, claim own) {
    const index_range line = index_.points[column];
    const overlap shared = line.size() > max_scanned_skew * all_.entries_of(row_).size()
                               ? all_.overlap_of(row_, column)
                               : all_.overlap_of(row_, column, [&](auto visit) {
                                   table_.for_each_shared(index_.points, line, visit);
                                 });
    const result kept = weigh(all_, row_, column, shared, own);
    if (kept.column < 0) return;
    if (all_.k > 0) return best_.offer({kept.merit, kept.column});
    if (const std::int64_t place = room_.first + found_++; place < room_.end) {
      out_.columns[place] = kept.column;
      out_.merits[place] = kept.merit;
    }
  }

 private:
  [[nodiscard]] bool is_full() const { return all_.k > 0 && best_.is_full(); }

  std::span<query_term> list_terms() {
    const query_plan& plan = all_.plans[row_];
    const index_range entries = all_.entries_of(row_);
    std::size_t count = 0;
    slack_ = 0;
    for (std::int64_t entry = entries.first; entry < entries.end; ++entry) {
      const std::int64_t term = all_.queries.columns[entry];
      const double share = all_.multiplier(plan.shape, entry) * plan.scale / plan.norm;
      const term_weight weight = all_.weight_of(plan, entry);
      terms_[count] = {index_.segments + index_.term_segments[term],
                       index_.segments + index_.term_segments[term + 1], weight, share * share,
                       static_cast<double>(all_.terms[term].size()) / (weight.most + weight.bias)};
      slack_ += (2 * weight.bias) + 2;
      __builtin_prefetch(terms_[count].next);
      count += terms_[count].next != terms_[count].end ? 1 : 0;
    }
    std::ranges::sort(terms_.first(count), std::greater{}, &query_term::priority);
    return terms_.first(count);
  }

  /// What a tile's terms are to do.
  struct tile_work {
    std::int32_t next_tile = INT32_MAX;
    std::span<tile_part> sparse{};
    std::span<tile_part> dense{};
    std::span<tile_part>
        looked_up{};  ///< Dense parts that are skipped, but for the cells that may reach the demand.
    std::int64_t postings = 0;  ///< Of the sparse parts.
    std::int64_t most = 0;      ///< That all terms together can add.
    std::int32_t skipped = 0;   ///< Likewise for those that are skipped,
    std::int32_t unknown = 0;   ///< and for those of them that cannot be looked up.
    double spared = 0;          ///< What they would have cost, in postings.
  };

  tile_work share_out(std::span<query_term> terms, std::int32_t tile, std::int32_t least) {
    const query_plan& plan = all_.plans[row_];
    const double allowed = skipped_share_ * least;
    const double reach = all_.reach(plan, plan.norm, tile);
    const double allowed_squares = least > 1 ? allowed * allowed / (reach * reach) : -1;
    tile_work work;
    tile_part* sparse = parts_.data();
    tile_part* dense = parts_.data() + parts_.size();
    tile_part* looked_up = skipped_.data();
    std::int64_t skipped = 0;
    double squares = 0;
    for (query_term& term : terms) {
      if (term.next == term.end) continue;
      if (term.next->tile == tile) {
        const segment& own = *term.next++;
        const std::int32_t most = term.weight.most + term.weight.bias;
        const bool is_dense = index_.is_dense(own);
        const tile_part part{is_dense ? static_cast<const void*>(index_.dense_levels + own.first)
                                      : index_.postings + own.first,
                             own.count, term.weight};
        work.most += most;
        // Terms are skipped from the first on, since later ones spare ever less.
        if (sparse == parts_.data() &&
            (static_cast<double>(skipped + most) <= allowed || squares + term.square <= allowed_squares)) {
          skipped += most;
          squares += term.square;
          work.spared += std::min(own.count, index_.min_dense_count);
          is_dense ? void(*looked_up++ = part) : void(work.unknown += most);
        } else if (is_dense) {
          *--dense = part;
        } else {
          *sparse++ = part;
          work.postings += own.count;
        }
        if (term.next == term.end) continue;
        __builtin_prefetch(term.next + 4);
      }
      work.next_tile = std::min(work.next_tile, term.next->tile);
    }
    work.sparse = {parts_.data(), sparse};
    work.dense = {dense, parts_.data() + parts_.size()};
    work.looked_up = {skipped_.data(), looked_up};
    work.skipped =
        static_cast<std::int32_t>(std::min(static_cast<double>(skipped), (std::sqrt(squares) * reach) + 2));
    work.unknown = std::min(work.unknown, work.skipped);
    work.most = static_cast<std::int64_t>(std::min(static_cast<double>(work.most), reach));
    return work;
  }

  /// Returns the next tile that the query has a term in.
  template <class Cell>
  std::int32_t search_tile(std::span<query_term> terms, std::int32_t tile, const tile_cells<Cell>& sums) {
    if (terms.empty()) return INT32_MAX;
    const std::int64_t first = std::int64_t{tile} * index_.tile_cells;
    const std::int32_t least = demand_.among(index_, first, index_.tile_cells);
    const tile_work work = share_out(terms, tile, least);
    if (work.most < least) return work.next_tile;

    Cell* cells = sums.cells.data();
    sums.add_postings(work.sparse, cells);
    skipping_cost_ = 0;
    const std::uint64_t* allowed = allowed_.empty() ? nullptr : allowed_.data() + (first / cell_granule);
    if (work.dense.empty() && work.postings * scanned_cells_per_posting < index_.tile_cells) {
      const std::int32_t wanted = std::max(least - work.skipped, 1);
      int count = 0;
      for (const tile_part& part : work.sparse) {
        for (const std::int32_t posting : part.postings()) {
          const auto cell = static_cast<std::uint16_t>(posting);
          const std::int32_t sum = std::exchange(cells[cell], Cell{0}) * (1 << dropped_bits<Cell>);
          const bool is_allowed =
              allowed == nullptr || (allowed[cell / cell_granule] >> (cell % cell_granule) & 1U) != 0;
          if (sum >= wanted && is_allowed) hits_[count++] = {cell, sum};
        }
      }
      consider_hits(work, first, count);
    } else {
      for (int from = 0; from < index_.tile_cells;) {
        // The bar rises fastest at first.
        const auto run = std::min<std::int64_t>(first + from + (4 * cell_granule), demand_cells);
        const auto end = static_cast<int>(std::min<std::int64_t>(from + run, index_.tile_cells));
        const std::int32_t wanted =
            std::max(demand_.among(index_, first + from, end - from) - work.skipped, 1);
        consider_hits(work, first, sums.scan(work.dense, cells, {from, end, wanted, allowed}, hits_.data()));
        from = end;
      }
    }
    if (least > 1) {
      skipped_share_ *= skipping_cost_ <= work.spared ? skipped_share_rise : skipped_share_fall;
      skipped_share_ = std::min(std::max(skipped_share_, min_skipped_share), max_skipped_share);
    }
    return work.next_tile;
  }

  void consider_hits(const tile_work& work, std::int64_t first, int count) {
    const std::span<const cell_sum> hits = hits_.first(count);
    if (index_.keys != nullptr) {
      for (const cell_sum& hit : hits) __builtin_prefetch(index_.keys + first + hit.cell);
    }
    for (const cell_sum& hit : hits) consider(work, first, hit);
  }

  /// Takes a cell that may reach the demand.
  [[gnu::always_inline]] void consider(const tile_work& work, std::int64_t first, cell_sum hit) {
    const std::int64_t position = first + hit.cell;
    const double key = index_.key_at(position);
    const std::int32_t wanted = demand_.at(key);
    if (hit.sum + work.skipped < wanted || !all_.allows(row_, position)) return;
    std::int32_t sum = hit.sum;
    for (const tile_part& part : work.looked_up) {
      const std::int32_t posting = static_cast<const std::int16_t*>(part.data)[hit.cell] * (1 << cell_bits);
      sum += all_.kind == measure::manhattan ? part.weight.of<true>(posting) : part.weight.of<false>(posting);
    }
    skipping_cost_ += postings_per_lookup * static_cast<double>(work.looked_up.size());
    const std::int32_t bound = sum + work.unknown;
    if (bound < wanted || !all_.passes_position(row_, position)) return;
    if (sum < wanted) skipping_cost_ += postings_per_candidate;

    const std::int64_t certain = sum - slack_ - (all_.are_values_positive ? 0 : work.unknown);
    if (all_.k > 0 && certain > 0 && floors_.add(merit_.at(static_cast<double>(certain), key))) raise_floor();
    waiting_[waiting_count_++] = {bound - (demand_.slope * key), static_cast<std::int32_t>(position), bound};
    if (waiting_count_ == waiting_.size()) make_room();
  }

  [[gnu::noinline]] void make_room() {
    waiting_count_ = still_hopeful(waiting_).size();
    if (waiting_count_ > waiting_.size() / 2) verify_waiting();
  }

  void raise_demand() { demand_ = all_.demand_of(row_, std::max(bar(), floor_)); }

  [[gnu::noinline]] void raise_floor() {
    floor_ = merit_bound::merit_of(all_.kind, floors_.settle());
    raise_demand();
  }

  std::span<candidate> still_hopeful(std::span<candidate> some) const {
    std::size_t count = 0;
    for (const candidate one : some) {
      some[count] = one;
      count += one.bound >= demand_.at(index_.key_at(one.position)) ? 1 : 0;
    }
    return some.first(count);
  }

  /// The most promising go first.
  void verify_waiting() {
    std::span<candidate> all = still_hopeful(waiting_.first(std::exchange(waiting_count_, 0)));
    if (const auto k = static_cast<std::size_t>(all_.k); k > 0 && all.size() > k + (k / 2) + 2) {
      std::ranges::nth_element(all, all.begin() + all_.k, std::greater{}, &candidate::surplus);
      verify(all.first(k));
      all = still_hopeful(all.subspan(k));
    }
    verify(all);
  }

  /// GCC drops a call that only prefetches, unless it is inlined.
  [[gnu::always_inline]] void prefetch_point(std::int64_t column) const {
    constexpr std::int64_t line_entries = cpu::cache_line / sizeof(float);
    constexpr std::int64_t max_entries = 4 * line_entries;
    const real_rows& points = index_.points;
    const index_range line = points[column];
    const auto prefetch = [&](std::int64_t entry) {
      __builtin_prefetch(static_cast<const char*>(points.columns.data) +
                         (entry * (points.columns.type == type_id::int64 ? 8 : 4)));
      __builtin_prefetch(static_cast<const char*>(points.values.data) +
                         (entry * (points.values.is_double ? 8 : 4)));
    };
    for (std::int64_t done = 0; done < max_entries; done += line_entries)
      prefetch(std::min(line.first + done, line.end));
    if (is_distance(all_.kind)) __builtin_prefetch(index_.shapes + column);
    if (all_.stages.active.has(stage::score)) __builtin_prefetch(all_.stages.score.columns.squares + column);
  }

  void verify(std::span<candidate> some) {
    constexpr std::size_t ahead = 6;
    const sparse::index_reader offsets = index_.points.bounds.offsets;
    for (candidate& one : some) {
      one.position = static_cast<std::int32_t>(index_.column_at(one.position));
      __builtin_prefetch(static_cast<const char*>(offsets.data) +
                         (one.position * (offsets.type == type_id::int64 ? 8L : 4L)));
    }
    for (std::size_t at = 0; at < some.size() + ahead; ++at) {
      if (at < some.size()) prefetch_point(some[at].position);
      if (at >= ahead) offer(some[at - ahead].position, {});
    }
    raise_demand();
  }

  const request& all_;
  const index_view& index_;
  search_output out_;
  std::span<const std::uint64_t> allowed_;
  tile_cells<std::int16_t> narrow_;
  tile_cells<std::int32_t> wide_;
  scratch_array<query_term> terms_;
  scratch_array<tile_part> parts_;
  scratch_array<tile_part> skipped_;
  scratch_array<candidate> waiting_;
  kth_greatest floors_;  // The least merits of the candidates.
  scratch_array<cpu::ranked_entry<double>> ranked_;
  cpu::ranking<double> best_;
  query_table table_;
  scratch_array<cell_sum> hits_;

  // Of the row in hand.
  std::int64_t row_ = 0;
  index_range room_{};
  std::int64_t found_ = 0;
  std::size_t waiting_count_ = 0;
  demand demand_{};
  merit_bound merit_{};
  double floor_ = 0;          // A merit that k candidates are sure to reach.
  double skipping_cost_ = 0;  // In the tile in hand.
  std::int64_t slack_ = 0;    // The most by which rounding has raised a cell.

  double skipped_share_ = max_skipped_share / 2;
};

}  // namespace

std::size_t thread_bytes(std::int64_t longest_query, std::int64_t k) {
  constexpr std::size_t small_arrays = 4096 + (demand_cells * sizeof(cell_sum));
  return (((2L * max_tile_cells(cpu_executor{})) + query_table::slots_for(longest_query)) *
          sizeof(std::int32_t)) +
         (longest_query * (sizeof(query_term) + (2 * sizeof(tile_part)))) +
         (waiting_for(k) * sizeof(candidate)) + (k * sizeof(cpu::ranked_entry<double>)) +
         kth_greatest::bytes_for(k) + small_arrays;
}

void run(const cpu_executor& exec, const request& all, const window_patterns& window,
         const search_output& out) {
  constexpr std::int64_t work_per_place = 64;
  constexpr double work_per_task = 1 << 18;
  const std::int64_t rows = all.rows.size();
  std::int64_t longest = 0;
  double work = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    longest = std::max(longest, window.a.offsets[row + 1] - window.a.offsets[row]);
    work += all.plans[row].postings + static_cast<double>(work_per_place * out.room_of(row).size());
  }
  const int threads = thread_count(exec);
  const int workers = static_cast<int>(std::min<std::int64_t>(cpu::workers_for(work, threads), rows));
  const scratch_array<cpu::task_queue> queues{exec, workers};
  scratch_array<std::uint64_t> allowed;
  mark_allowed_positions(exec, all, allowed);
  std::deque<searcher> searchers;
  for (int worker = 0; worker < workers; ++worker) searchers.emplace_back(exec, all, out, longest, allowed);
  const auto tasks = static_cast<int>(
      std::min<double>({(work / work_per_task) + (16.0 * workers), static_cast<double>(rows), 1 << 24}));
  cpu::team{threads, workers, queues.data()}.run(tasks, [&](int worker, int task) {
    for (std::int64_t row = rows * task / tasks; row < rows * (task + 1) / tasks; ++row)
      searchers[worker].search_row(row);
  });
}

}  // namespace rowmill::spgemm::search
