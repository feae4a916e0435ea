#include "mpi/fetched_rows.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <utility>

#include "sparse/operand.hpp"
#include "spgemm/kernels.hpp"

namespace rowmill::mpi {
namespace {

/// A row has its number and its offset.
std::size_t travelling_bytes(std::int64_t rows, std::int64_t entries, const any_csr_view& b) {
  const std::size_t entry_bytes = size_of(sparse::column_type_for(b.cols)) + size_of(b.value_type);
  return spgemm::bytes_of_numbers(2 * rows) + array_request{entries, entry_bytes}.bytes() +
         spgemm::kernel_scratch_bytes(rows);
}

}  // namespace

fetched_rows::fetched_rows(team& ranks, const any_executor& exec, const any_csr_view& a, const row_source& b,
                           type_id column_type)
    : ranks_{ranks},
      exec_{exec},
      a_{a},
      source_{b},
      columns_{exec, a, own_range(ranks, b.partition), column_type},
      requests_{std::in_place, ranks, exec, std::move(columns_.labels), b.partition},
      b_{.rows = columns_.count,
         .cols = b.local.cols,
         .column_type = sparse::column_type_for(b.local.cols),
         .value_type = b.local.value_type,
         .memory = exec.memory()} {}

std::size_t fetched_rows::max_bytes(std::int64_t a_entries, std::int64_t b_entries, const any_csr_view& b) {
  return spgemm::bytes_of_numbers(a_entries) + travelling_bytes(a_entries, b_entries, b);
}

std::size_t fetched_rows::own_bytes() const {
  return columns_.ranks.bytes() + travelling_bytes(b_.rows, b_.nnz, source_.local);
}

std::size_t fetched_rows::served_bytes() const {
  return requests_ ? travelling_bytes(requests_->served(), entries_.sent.back(), source_.local) : 0;
}

void fetched_rows::measure() {
  row_requests& requests = requests_.value();
  requests.send(ranks_, exec_, source_.labels);
  served_offsets_ = {exec_, requests.served() + 1};
  number_array offsets{exec_, requests.needed() + 1};
  with_kernels(exec_, [&](auto run) {
    run.measure_rows(source_.local, requests.served_rows(), served_offsets_.data());
    run.measure_rows(source_.local, requests.own_rows(), offsets.data() + requests.own_places().first);
  });
  const routes& rows = requests.replies();
  exchange(ranks_, exec_, rows, served_offsets_.data(), offsets.data(), sizeof(std::int64_t));
  lengths_to_offsets(exec_, served_offsets_);
  lengths_to_offsets(exec_, offsets);
  entries_ = {numbers_at(exec_, served_offsets_, rows.sent), numbers_at(exec_, offsets, rows.received)};
  b_.offsets = std::move(offsets).release();
  b_.nnz = entries_.received.back();
}

void fetched_rows::fetch() {
  const std::size_t column_bytes = size_of(b_.column_type);
  const std::size_t value_bytes = size_of(b_.value_type);
  const std::int64_t served = entries_.sent.back();
  auto arrays = allocate_together(
      exec_, "the rows of B that a rank fetches and serves",
      {{b_.nnz, column_bytes}, {b_.nnz, value_bytes}, {served, column_bytes}, {served, value_bytes}});
  b_.columns = std::move(arrays[0]);
  b_.values = std::move(arrays[1]);
  with_kernels(exec_, [&](auto run) {
    run.copy_rows(source_.local, requests_.value().served_rows(), served_offsets_.data(), {0, served},
                  {arrays[2].data(), arrays[3].data(), b_.column_type, b_.value_type});
  });
  transfer{ranks_, exec_, entries_, column_bytes}.run(arrays[2].data(), b_.columns.data(),
                                                      [this] { copy_own_rows(); });
  exchange(ranks_, exec_, entries_, arrays[3].data(), b_.values.data(), value_bytes);
  requests_.reset();
  served_offsets_ = {};
}

void fetched_rows::copy_own_rows() const {
  const row_requests& requests = requests_.value();
  const any_csr_view& own = source_.local;
  const index_range entries{entries_.received[ranks_.rank()], entries_.received[ranks_.rank() + 1]};
  const std::optional<std::int64_t> first_row = requests.own_run();
  if (!first_row || own.column_type != b_.column_type) {
    return with_kernels(exec_, [&](auto run) {
      run.copy_rows(own, requests.own_rows(), sparse::offsets_of(b_) + requests.own_places().first, entries,
                    sparse::entries_of(b_));
    });
  }
  const std::int64_t first = sparse::fetch(exec_, sparse::bounds_of(own).offsets, *first_row);
  const auto copy = [&](const buffer& to, const void* from, std::size_t bytes) {
    copy_bytes(exec_, static_cast<std::byte*>(to.data()) + (entries.first * bytes), own.memory,
               static_cast<const std::byte*>(from) + (first * bytes), own.memory, entries.size() * bytes);
  };
  copy(b_.columns, own.columns, size_of(own.column_type));
  copy(b_.values, own.values, size_of(own.value_type));
}

}  // namespace rowmill::mpi
