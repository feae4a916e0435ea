// The CPU's search: a thread takes a query through the tiles. See search/search.hpp.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <deque>
#include <span>

#include "spgemm/cpu/ranking.hpp"
#include "spgemm/cpu/search_leaves.hpp"
#include "spgemm/cpu/task_list.hpp"
#include "spgemm/search/kernels.hpp"
#include "spgemm/search/leftovers.hpp"

namespace rowmill::spgemm::search {
namespace {

using cpu::scratch_array;

double knob(const char* name, double usual) {
  const char* text = std::getenv(name);
  return text ? std::atof(text) : usual;
}

/// Candidates wait until there are so many for each of the k places, and the most promising are verified
/// first.
const std::int64_t waiting_per_place = knob("WAIT", 4);
constexpr std::int64_t min_waiting = 16;

/// A tile with fewer postings than one for so many cells is read back through them, and not scanned.
const int scanned_cells_per_posting = knob("SCAN", 24);

/// Skipped terms may make up this share of the demand at most: the greater it is, the more cells reach the
/// rest.
const double max_skipped_share = knob("MAXS", 0.7);
const double first_skipped_share = knob("FIRST", 0.4);
/// What a candidate costs, in postings.
const double postings_per_candidate = knob("PPC", 300);

/// The demand is taken anew for each so many cells.
constexpr int demand_cells = 1024;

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

std::int64_t waiting_for(std::int64_t k) { return (waiting_per_place * k) + min_waiting; }

/// One thread's. It is the `Team` of leftovers.hpp.
class alignas(2 * cpu::cache_line) searcher {
 public:
  static constexpr int size = 1;

  searcher(const cpu_executor& exec, const request& all, const search_output& out, std::int64_t longest_query)
      : all_{all},
        index_{all.index},
        out_{out},
        leaves_{leaves_for(vector_level_of(exec), all.kind == measure::manhattan)},
        cells_{exec, index_.tile_cells},
        terms_{exec, longest_query},
        parts_{exec, longest_query},
        waiting_{exec, waiting_for(all.k)},
        ranked_{exec, all.k},
        best_{ranked_},
        table_{exec, longest_query} {
    std::ranges::fill(cells_, 0);
  }

  void search_row(std::int64_t row) {
    room_ = out_.room_of(row);
    if (room_.size() == 0) return;
    row_ = row;
    found_ = 0;
    demand_ = all_.demand_of(row, bar());
    table_.hold(all_.queries, all_.entries_of(row));
    const std::span<query_term> terms = list_terms();
    skipped_share_ = first_skipped_share;
    for (std::int32_t tile = 0; tile != INT32_MAX;) tile = search_tile(terms, tile);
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
    constexpr std::int64_t max_hashed_skew = 32;
    const index_range line = index_.points[column];
    const overlap shared = line.size() > max_hashed_skew * all_.entries_of(row_).size()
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
    for (std::int64_t entry = entries.first; entry < entries.end; ++entry) {
      const std::int64_t term = all_.queries.columns[entry];
      const double share = all_.multiplier(plan.shape, entry) * plan.scale / plan.norm;
      const term_weight weight = all_.weight_of(plan, entry);
      terms_[count] = {index_.segments + index_.term_segments[term],
                       index_.segments + index_.term_segments[term + 1], weight, share * share,
                       static_cast<double>(all_.terms[term].size()) / (weight.most + weight.bias)};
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
    std::int64_t postings = 0;  ///< Of the sparse ones.
    std::int64_t most = 0;      ///< That all terms together can add.
    std::int32_t skipped = 0;   ///< Likewise for those that are not read.
    double spared = 0;          ///< What those would have cost, in postings.
  };

  tile_work share_out(std::span<query_term> terms, std::int32_t tile, std::int32_t least) {
    const query_plan& plan = all_.plans[row_];
    const double allowed = skipped_share_ * least;
    const double reach = all_.reach(plan, plan.norm, tile);
    const double allowed_squares = allowed * allowed / (reach * reach);
    tile_work work;
    tile_part* sparse = parts_.data();
    tile_part* dense = parts_.data() + parts_.size();
    std::int64_t skipped = 0;
    double squares = 0;
    for (query_term& term : terms) {
      if (term.next == term.end) continue;
      if (term.next->tile == tile) {
        const segment& own = *term.next++;
        const std::int32_t most = term.weight.most + term.weight.bias;
        work.most += most;
        if (static_cast<double>(skipped + most) <= allowed || squares + term.square <= allowed_squares) {
          skipped += most;
          squares += term.square;
          work.spared += std::min(own.count, index_.min_dense_count);
        } else if (index_.is_dense(own)) {
          *--dense = {index_.dense_levels + own.first, own.count, term.weight};
        } else {
          *sparse++ = {index_.postings + own.first, own.count, term.weight};
          __builtin_prefetch(index_.postings + own.first + own.count);
          work.postings += own.count;
        }
        if (term.next == term.end) continue;
      }
      work.next_tile = std::min(work.next_tile, term.next->tile);
    }
    work.sparse = {parts_.data(), sparse};
    work.dense = {dense, parts_.data() + parts_.size()};
    work.skipped =
        static_cast<std::int32_t>(std::min(static_cast<double>(skipped), (std::sqrt(squares) * reach) + 2));
    work.most = static_cast<std::int64_t>(std::min(static_cast<double>(work.most), reach));
    return work;
  }

  /// Returns the next tile that the query has a term in.
  std::int32_t search_tile(std::span<query_term> terms, std::int32_t tile) {
    if (terms.empty()) return INT32_MAX;
    const std::int64_t first = std::int64_t{tile} * index_.tile_cells;
    const std::int32_t least = demand_.among(index_, first, index_.tile_cells);
    const tile_work work = share_out(terms, tile, least);
    if (work.most < least) return work.next_tile;

    std::int32_t* cells = cells_.data();
    leaves_.add_postings(work.sparse, cells);
    std::int64_t candidates = 0;
    const auto consider = [&](int cell, std::int32_t sum) {
      candidates += note(first + cell, sum + work.skipped) ? 1 : 0;
    };
    if (work.dense.empty() && work.postings * scanned_cells_per_posting < index_.tile_cells) {
      const std::int32_t wanted = std::max(least - work.skipped, 1);
      for (const tile_part& part : work.sparse) {
        for (const std::int32_t posting : part.postings()) {
          const auto cell = static_cast<std::uint16_t>(posting);
          if (const std::int32_t sum = std::exchange(cells[cell], 0); sum >= wanted) consider(cell, sum);
        }
      }
    } else {
      for (int from = 0; from < index_.tile_cells;) {
        const int end = std::min(from + demand_cells, index_.tile_cells);
        const std::int32_t wanted =
            std::max(demand_.among(index_, first + from, end - from) - work.skipped, 1);
        const int count = leaves_.scan(work.dense, cells, from, end, wanted, hits_.data());
        for (const cell_sum& hit : std::span{hits_}.first(count)) consider(hit.cell, hit.sum);
        from = end;
      }
    }
    if (work.skipped > 0) {
      const bool has_paid = static_cast<double>(candidates) * postings_per_candidate < work.spared;
      skipped_share_ = has_paid ? std::min(skipped_share_ * 1.1, max_skipped_share) : skipped_share_ * 0.75;
    }
    return work.next_tile;
  }

  bool note(std::int64_t position, std::int32_t bound) {
    const double key = index_.key_at(position);
    if (bound < demand_.at(key) || !all_.allows(row_, position)) return false;
    waiting_[waiting_count_++] = {bound - (demand_.slope * key), static_cast<std::int32_t>(position), bound};
    if (waiting_count_ == waiting_.size()) verify_waiting();
    return true;
  }

  void verify_waiting() {
    std::span<candidate> all = waiting_.first(std::exchange(waiting_count_, 0));
    if (const auto k = static_cast<std::size_t>(all_.k); k > 0 && all.size() > k) {
      std::ranges::nth_element(all, all.begin() + all_.k, std::greater{}, &candidate::surplus);
      verify(all.first(k));
      all = all.subspan(k);
    }
    verify(all);
  }

  void verify(std::span<candidate> some) {
    const auto dropped = std::ranges::remove_if(
        some, [&](const candidate& one) { return one.bound < demand_.at(index_.key_at(one.position)); });
    some = some.first(some.size() - dropped.size());
    const real_rows& points = index_.points;
    for (candidate& one : some) {
      one.position = static_cast<std::int32_t>(index_.column_at(one.position));
      const std::int64_t entry = points.bounds[one.position];
      __builtin_prefetch(static_cast<const char*>(points.columns.data) +
                         (entry * (points.columns.type == type_id::int64 ? 8 : 4)));
      __builtin_prefetch(static_cast<const char*>(points.values.data) +
                         (entry * (points.values.is_double ? 8 : 4)));
      if (is_distance(all_.kind)) __builtin_prefetch(index_.shapes + one.position);
    }
    for (const candidate& one : some) offer(one.position, {});
    demand_ = all_.demand_of(row_, bar());
  }

  const request& all_;
  const index_view& index_;
  search_output out_;
  search_leaves leaves_;
  scratch_array<std::int32_t> cells_;  // All 0 between tiles.
  scratch_array<query_term> terms_;
  scratch_array<tile_part> parts_;
  scratch_array<candidate> waiting_;
  scratch_array<cpu::ranked_entry<double>> ranked_;
  cpu::ranking<double> best_;
  query_table table_;
  std::array<cell_sum, demand_cells> hits_{};

  // Of the row in hand.
  std::int64_t row_ = 0;
  index_range room_{};
  std::int64_t found_ = 0;
  std::size_t waiting_count_ = 0;
  demand demand_{};
  double skipped_share_ = 0;
};

}  // namespace

std::size_t thread_bytes(std::int64_t longest_query, std::int64_t k) {
  constexpr std::size_t small_arrays = 4096;
  return ((max_tile_cells + query_table::slots_for(longest_query)) * sizeof(std::int32_t)) +
         (longest_query * (sizeof(query_term) + sizeof(tile_part))) + (waiting_for(k) * sizeof(candidate)) +
         (k * sizeof(cpu::ranked_entry<double>)) + small_arrays;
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
  std::deque<searcher> searchers;
  for (int worker = 0; worker < workers; ++worker) searchers.emplace_back(exec, all, out, longest);
  const auto tasks = static_cast<int>(
      std::min<double>({(work / work_per_task) + (16.0 * workers), static_cast<double>(rows), 1 << 24}));
  cpu::team{threads, workers, queues.data()}.run(tasks, [&](int worker, int task) {
    for (std::int64_t row = rows * task / tasks; row < rows * (task + 1) / tasks; ++row)
      searchers[worker].search_row(row);
  });
}

}  // namespace rowmill::spgemm::search
