#include "spgemm/tiles/named_rows.hpp"

#include <rowmill/core/detail/threads.hpp>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "sparse/operand.hpp"

namespace rowmill::spgemm {
namespace {

/// The columns that occur in some entries, which lie within `span`, as the one row of a graph.
any_csr_arrays columns_among(const cpu_executor& host, const any_csr_view& matrix, index_range entries,
                             index_range span) {
  constexpr std::int64_t word_bits = 64;
  std::vector<std::uint64_t> words(detail::divide_up(span.size(), word_bits));
  const sparse::index_reader columns = sparse::columns_of(matrix);
  for (std::int64_t entry = entries.first; entry < entries.end; ++entry) {
    const auto place = static_cast<std::uint64_t>(columns[entry] - span.first);
    words[place / word_bits] |= std::uint64_t{1} << (place % word_bits);
  }
  std::int64_t count = 0;
  for (const std::uint64_t word : words) count += std::popcount(word);
  any_csr_arrays found =
      sparse::allocate_csr(host, "a list of rows", 1, matrix.cols, count, matrix.column_type, type_id::none);
  offsets_of(found)[0] = 0;
  offsets_of(found)[1] = count;
  const sparse::entry_writer out = sparse::entries_of(found);
  for (std::int64_t at = 0, next = 0; at < std::ssize(words); ++at) {
    for (std::uint64_t word = words[at]; word != 0; word &= word - 1)
      out.set_column(next++, span.first + (at * word_bits) + std::countr_zero(word));
  }
  return found;
}

}  // namespace

index_range span_of_columns(const cpu_executor& host, const any_csr_view& matrix, index_range rows) {
  constexpr std::int64_t min_thread_rows = 4096;
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const sparse::index_reader columns = sparse::columns_of(matrix);
  const auto most =
      static_cast<int>(std::clamp<std::int64_t>(rows.size() / min_thread_rows, 1, thread_count(host)));
  std::vector<index_range> spans(most, {matrix.cols, 0});
  detail::on_each_thread(most, [&](int thread, int threads) {
    index_range span{matrix.cols, 0};
    const std::int64_t end = rows.first + (rows.size() * (thread + 1) / threads);
    for (std::int64_t row = rows.first + (rows.size() * thread / threads); row < end; ++row) {
      const index_range entries{bounds[row], bounds[row + 1]};
      const std::int64_t step =
          matrix.known == structure::sorted ? std::max<std::int64_t>(entries.size() - 1, 1) : 1;
      for (std::int64_t entry = entries.first; entry < entries.end; entry += step)
        span = {std::min(span.first, columns[entry]), std::max(span.end, columns[entry] + 1)};
    }
    spans[thread] = span;
  });
  const index_range all{std::ranges::min(spans, {}, &index_range::first).first,
                        std::ranges::max(spans, {}, &index_range::end).end};
  return all.size() > 0 ? all : index_range{};
}

named_rows::named_rows(const cpu_executor& host, const any_csr_view& a, index_range rows,
                       const any_csr_view& b, double max_span_bytes, shipment& copies) {
  // Gathering costs the host about as much as copying this many times the bytes.
  constexpr double span_bytes_per_gathered_byte = 3;
  const index_range span = span_of_columns(host, a, rows);
  const index_range entries = entries_of_rows(host, a, rows);
  const auto span_bytes = static_cast<double>(
      bytes_of_numbers(span.size()) + (entries_of_rows(host, b, span).size() * sparse::entry_bytes(b)));
  const double max_gathered_bytes = static_cast<double>(entries.size()) * static_cast<double>(bytes_of(b)) /
                                    static_cast<double>(std::max<std::int64_t>(b.rows, 1));
  if (span.size() == 0 ||
      span_bytes <= std::min(max_span_bytes, span_bytes_per_gathered_byte * max_gathered_bytes)) {
    b_ = copies.add(b, span);
    first_row_ = span.first;
    return;
  }
  any_csr_arrays list = columns_among(host, a, entries, span);
  any_csr_arrays gathered = kernels<cpu_executor>{host}.gather_rows(b, 1, labels_in(list.view()));
  b_ = copies.add_own(std::move(gathered), b.known);
  listed_ = labels_in(copies.add_own(std::move(list), structure::sorted));
}

any_csr_view named_rows::renumbered(const any_executor& device, any_csr_view tile) const {
  void* columns = const_cast<void*>(tile.columns);  // NOLINT(*-const-cast): the copy is the pipeline's own.
  with_kernels(device, [&](auto run) {
    if (listed_.count > 0) {
      run.rank_columns(tile, tile.nnz, listed_, {}, columns, tile.column_type);
    } else if (first_row_ != 0) {
      run.shift(sparse::columns_of(tile), tile.nnz, -first_row_, columns, tile.column_type);
    }
  });
  tile.cols = b_.rows;
  return tile;
}

}  // namespace rowmill::spgemm
