#include "mpi/product_windows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sparse/longest_row.hpp"
#include "sparse/operand.hpp"
#include "spgemm/calls/limit.hpp"

namespace rowmill::mpi {
namespace {

/// Windows aim at this part of their room, so that the next one is likely to fit too.
constexpr double aimed_load = 0.75;

/// The offsets of a window of A, of D and of the mask.
std::size_t slice_bytes(std::int64_t rows) { return spgemm::bytes_of_numbers(3 * (rows + 1)); }

any_csr_view with_sizes(any_csr_view matrix, std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
  matrix.rows = rows;
  matrix.cols = cols;
  matrix.nnz = nnz;
  matrix.known = structure::sorted;
  matrix.offsets = matrix.columns = matrix.values = &spgemm::unread_array;
  return matrix;
}

}  // namespace

product_windows::product_windows(team& ranks, const any_executor& exec, const product_request& prob,
                                 std::size_t reserved_bytes, const char* what)
    : ranks_{ranks},
      exec_{exec},
      prob_{prob},
      what_{what},
      operands_{ranks, exec, prob, repeats::add},
      progress_{exec, prob.options.progress},
      next_rows_{prob.c.rows} {
  progress_.report(0);
  if (prob.is_scored()) {
    replicate_b(reserved_bytes);
    return;
  }
  const std::size_t limit = std::min(prob.options.memory_limit, max_addressed_bytes);
  if (limit == 0) return;
  sufficient_bytes_ = ranks.all_max(static_cast<std::int64_t>(sufficient_limit(reserved_bytes)));
  if (limit <= reserved_bytes + operands_.peak_bytes()) refuse();
  room_bytes_ = limit - reserved_bytes - operands_.held_bytes();
}

void product_windows::replicate_b(std::size_t reserved_bytes) {
  if (const std::size_t limit = std::min(prob_.options.memory_limit, max_addressed_bytes); limit != 0) {
    any_csr_view b = prob_.b.shape();
    b.offset_type = type_id::int64;
    const bool only_counted = b.value_type == type_id::none;
    const std::size_t held = reserved_bytes + operands_.held_bytes() + bytes_of(b);
    const std::size_t copying = std::max(
        reserved_bytes + operands_.peak_bytes(),
        held + spgemm::bytes_of_numbers(operands_.b().local.rows) + spgemm::kernel_scratch_bytes(b.rows));
    const std::size_t multiplying =
        spgemm::sufficient_limit(spgemm::pose(exec_, {operands_.a(), b}, operands_.options(),
                                              only_counted ? spgemm::goal::size : spgemm::goal::result),
                                 {.is_streamed = !only_counted});
    sufficient_bytes_ = ranks_.all_max(static_cast<std::int64_t>(std::max(copying + 1, held + multiplying)));
    if (limit <= copying) refuse();
    room_bytes_ = limit - held;
  }
  whole_b_ = replicate_rows(ranks_, exec_, operands_.b().local, operands_.b().partition);
}

void product_windows::take_all_rows(const std::function<void(window&)>& sink, double share) {
  window part{0, own_range(ranks_, prob_.partition).first, operands_.a(), whole_b_.value(),
              operands_.options()};
  part.options.memory_limit = room_bytes_;
  part.options.progress = progress_.part(std::exchange(done_, share), share);
  spgemm::retrying([&] { sink(part); },
                   [&] {
                     if (prob_.options.memory_limit < sufficient_bytes_) refuse();
                     return false;
                   });
}

/// Enough for windows of one row, taken by one rank at a time.
std::size_t product_windows::sufficient_limit(std::size_t reserved_bytes) const {
  const auto [a_entries, b_length] = ranks_.all_max(
      {sparse::longest_row(exec_, operands_.a()), sparse::longest_row(exec_, operands_.b().local)});
  const auto b_entries = static_cast<std::int64_t>(std::min(
      static_cast<double>(a_entries) * static_cast<double>(b_length), static_cast<double>(prob_.b.nnz)));
  const std::int64_t cols = prob_.c.cols;
  any_csr_view a = with_sizes(operands_.a(), 1, a_entries, a_entries);
  any_csr_view b = with_sizes(operands_.b().local, a_entries, cols, b_entries);
  a.column_type = prob_.c.column_type;
  b.column_type = sparse::column_type_for(cols);

  multiply_options options = for_rows(operands_.options(), {0, 1});
  for (optional_csr_view* matrix : {&options.add, &options.mask}) {
    if (*matrix) *matrix = with_sizes(**matrix, 1, cols, sparse::longest_row(exec_, **matrix));
  }
  const bool only_counted = a.value_type == type_id::none && reads_values(options.semiring);
  // A window with fewer entries than the most may have its columns renumbered when the largest would not.
  const std::size_t multiplying =
      spgemm::sufficient_limit(
          spgemm::pose(exec_, {a, b}, options, only_counted ? spgemm::goal::size : spgemm::goal::result),
          {.is_streamed = !only_counted}) +
      numbering::max_bytes(exec_, std::min(b_entries, cols));
  const std::size_t fetching = slice_bytes(1) + std::max(numbering::max_bytes(exec_, a_entries),
                                                         fetched_rows::max_bytes(a_entries, b_entries, b));
  return reserved_bytes +
         std::max(operands_.peak_bytes() + 1, operands_.held_bytes() + (2 * std::max(multiplying, fetching)));
}

void product_windows::refuse() const {
  spgemm::fail_limit(prob_.options.memory_limit, what_, sufficient_bytes_);
}

std::size_t product_windows::bytes_to_number(index_range rows) const {
  const sparse::index_reader offsets = sparse::bounds_of(operands_.a()).offsets;
  const std::int64_t entries =
      sparse::fetch(exec_, offsets, rows.end) - sparse::fetch(exec_, offsets, rows.first);
  return slice_bytes(rows.size()) + numbering::max_bytes(exec_, entries);
}

void product_windows::sweep(const std::function<void(window&)>& sink, double share, bool only_serving) {
  const std::int64_t all = only_serving ? 0 : prob_.c.rows;
  if (whole_b_) return all > 0 ? take_all_rows(sink, share) : void();
  const auto progress_at = [&](std::int64_t row) {
    return std::lerp(done_, share,
                     static_cast<double>(row) / static_cast<double>(std::max<std::int64_t>(all, 1)));
  };
  for (index_range rows;;) {
    // The first rank that has rows left never waits, so every round that fits gets somewhere.
    const std::int64_t leader = ranks_.all_min(rows.first < all ? ranks_.rank() : ranks_.size());
    if (leader == ranks_.size()) break;
    const bool leads = leader == ranks_.rank();
    rows.end = rows.first + std::min(std::max<std::int64_t>(next_rows_, leads ? 1 : 0), all - rows.first);
    while (room_bytes_ > 0 && rows.size() > 0 && bytes_to_number(rows) > room_bytes_ / 2) {
      if (rows.size() == 1) refuse();
      rows.end -= (rows.size() + 3) / 4;
    }
    if (try_round(rows, leads, sink, progress_at(rows.first), progress_at(rows.end)) == outcome::done) {
      rows.first = rows.end;
    }
  }
  done_ = share;
}

/// Also chooses the next window's length. A rank serves no more to one other than that one holds, so the
/// leader's single row fits unless the limit is too small.
bool product_windows::fits_everywhere(const fetched_rows& fetched, index_range rows, bool leads) {
  if (room_bytes_ == 0) return true;
  const auto room = static_cast<std::int64_t>(room_bytes_ / 2);
  const auto own = static_cast<std::int64_t>(slice_bytes(rows.size()) + fetched.own_bytes());
  if (own > room && rows.size() <= 1) refuse();
  const auto [max_own, max_served] = ranks_.all_max({own, static_cast<std::int64_t>(fetched.served_bytes())});
  const bool fits = std::max(max_own, max_served) <= room;
  const std::int64_t load = std::max(own, max_served);
  const double scale =
      std::min(aimed_load * static_cast<double>(room) / static_cast<double>(load), fits ? 2.0 : 1.0);
  next_rows_ =
      fits || load > room ? static_cast<std::int64_t>(scale * static_cast<double>(rows.size())) : rows.size();
  if (fits || leads) next_rows_ = std::max<std::int64_t>(next_rows_, 1);
  return fits;
}

product_windows::outcome product_windows::try_round(index_range rows, bool leads,
                                                    const std::function<void(window&)>& sink, double from,
                                                    double to) {
  const auto slice = [&](const any_csr_view& matrix) {
    return spgemm::row_slice{exec_, matrix, {rows.first, rows.end}};
  };
  const spgemm::row_slice a = slice(operands_.a());
  fetched_rows fetched{ranks_, exec_, a.view, operands_.b(), prob_.c.column_type};
  if (!fits_everywhere(fetched, rows, leads)) return outcome::dropped;
  fetched.measure();
  if (!fits_everywhere(fetched, rows, leads)) return outcome::dropped;
  fetched.fetch();
  if (rows.size() == 0) return outcome::done;

  window part{rows.first, own_range(ranks_, prob_.partition).first + rows.first, fetched.a(), fetched.b(),
              for_rows(operands_.options(), rows)};
  multiply_options& options = part.options;
  std::optional<spgemm::row_slice> add;
  std::optional<spgemm::row_slice> mask;
  if (options.add) options.add = add.emplace(slice(*options.add)).view;
  if (options.mask) options.mask = mask.emplace(slice(*options.mask)).view;
  if (room_bytes_ > 0) options.memory_limit = room_bytes_ - slice_bytes(rows.size()) - fetched.own_bytes();
  options.progress = progress_.part(from, to);
  try {
    sink(part);
    return outcome::done;
  } catch (const error& failure) {
    if (failure.kind() != error_kind::out_of_memory || room_bytes_ == 0 || part.is_committed) throw;
    if (rows.size() == 1 && prob_.options.memory_limit < sufficient_bytes_) refuse();
    if (rows.size() == 1) throw;
    next_rows_ = rows.size() / 2;
    return outcome::dropped;
  }
}

}  // namespace rowmill::mpi
