#include "spgemm/sinks/csr_sink.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <utility>
#include <vector>

#include "core/byte_sizes.hpp"
#include "spgemm/sinks/narrow_sinks.hpp"

namespace rowmill::spgemm {
namespace {

/// Counting's part of a window's work, and the first sweep's where there are two, as progress is reported.
constexpr double counting_share = 0.3;
constexpr double first_sweep_share = 0.5;

/// With no limit, the contract adds this part of the result to the workspace.
constexpr std::size_t result_bytes_per_workspace_byte = 4;

/// Makes a window's offsets, which count from 0, follow so many entries.
void move_offsets(const any_executor& exec, std::int64_t* offsets, std::int64_t rows, std::int64_t first) {
  if (first != 0)
    with_kernels(exec, [&](auto run) { run.shift({offsets}, rows + 1, first, offsets, type_id::int64); });
}

window_storage storage_from(window_storage storage, std::int64_t row, std::int64_t first) {
  storage.offsets += row;
  storage.first = first;
  return storage;
}

/// Writes windows straight into a result that has room for them.
class writing_sink final : public sink {
 public:
  writing_sink(const any_csr_arrays& c, const window_storage& storage, std::int64_t first)
      : c_{c}, storage_{storage}, next_{first} {}

  double take(window& part, std::unique_ptr<window_product> product, double /*share*/) override {
    std::int64_t* offsets = offsets_of(c_) + part.rows.first;
    const std::int64_t nnz = part.count(*product, offsets);
    move_offsets(part.work.exec, offsets, part.rows.size(), next_);
    if (nnz > 0) product->fill(part.work.values(), storage_from(storage_, part.rows.first, next_));
    next_ += nnz;
    return 1;
  }

 private:
  const any_csr_arrays& c_;
  window_storage storage_;
  std::int64_t next_;
};

}  // namespace

class csr_sink final : public sink {
 public:
  explicit csr_sink(job& work)
      : work_{work},
        prob_{work.prob},
        c_{.rows = prob_.c.csr.rows,
           .cols = prob_.c.csr.cols,
           .offsets = std::move(allocate_together(prob_.exec, "the result's array of row offsets",
                                                  {{prob_.c.csr.rows + 1, sizeof(std::int64_t)}})[0]),
           .column_type = prob_.c.csr.column_type,
           .value_type = prob_.stored_type(),
           .memory = prob_.exec.memory()} {
    if (c_.rows == 0) zero_bytes(prob_.exec, c_.offsets.data(), c_.offsets.bytes());
  }

  double take(window& part, std::unique_ptr<window_product> product, double share) override {
    budget& memory = work_.memory;
    std::int64_t* offsets = offsets_of(c_) + part.rows.first;
    const std::int64_t nnz = part.count(*product, offsets);
    const bool had_values = product->has_values();
    const std::size_t own_bytes = prob_.entry_bytes(nnz);
    const std::size_t all_bytes = prob_.entry_bytes(c_.nnz + nnz);
    const bool is_last = part.rows.end == c_.rows;
    // Under a limit the last window may stay whatever it holds, and the others leave half for the next.
    const auto is_over = [&] {
      if (memory.is_limited()) return !is_last && memory.spent_bytes() > memory.workspace_bytes() / 2;
      return part.rows.size() < c_.rows &&
             memory.spent_bytes() > memory.workspace_bytes() + (all_bytes / result_bytes_per_workspace_byte);
    };
    memory.set_credit(all_bytes + (all_bytes / result_bytes_per_workspace_byte));
    const bool is_wasteful =
        memory.spent_bytes() > part.spent_before + own_bytes + (own_bytes / 2) + kernel_scratch_bytes(0);
    if (nnz > 0 && (!is_last || is_over()) && is_wasteful && own_bytes <= memory.room())
      product = packed(*product, offsets, nnz);
    move_offsets(work_.exec, offsets, part.rows.size(), c_.nnz);
    if (nnz == 0 || is_over()) product.reset();

    const double done = nnz == 0 ? 1 : !had_values ? counting_share : product ? 1 : first_sweep_share;
    if (nnz > 0) parts_.push_back({part.rows, c_.nnz, share, done, std::move(product)});
    c_.nnz += nnz;
    return done;
  }

  bool release() override {
    bool held_any = false;
    for (held_window& part : parts_) held_any |= std::exchange(part.product, nullptr) != nullptr;
    return held_any;
  }

  [[nodiscard]] const any_csr_arrays& arrays() const { return c_; }

  void count(driver& windows) { run_narrowing(windows, *this, c_, work_.all_rows()); }

  any_csr_arrays collect(driver& windows) {
    count(windows);
    if (adopts_only_window()) return std::move(c_);
    retrying([&] { allocate(); }, [&] { return release(); });
    write(windows, storage_of(c_));
    return std::move(c_);
  }

  void write(driver& windows, const window_storage& storage) {
    work_.memory.set_credit(prob_.entry_bytes(c_.nnz) / result_bytes_per_workspace_byte);
    for (held_window& part : parts_) {
      if (!part.product) continue;
      const std::unique_ptr<window_product> product = std::move(part.product);
      part.is_written = if_it_fits([&] {
                          product->fill(work_.values(), storage_from(storage, part.rows.first, part.first));
                          return true;
                        }).has_value();
      if (part.is_written && part.done < 1) windows.progress().advance(part.share * (1 - part.done));
    }
    for (auto part = parts_.begin(); part != parts_.end(); ++part) {
      if (part->is_written) continue;
      const held_window& first = *part;
      while (part + 1 != parts_.end() && !part[1].is_written) ++part;
      writing_sink again{c_, storage, first.first};
      run_narrowing(windows, again, c_, {first.rows.first, part->rows.end}, 1 - first.done);
    }
  }

 private:
  struct held_window {
    index_range rows;
    std::int64_t first;  ///< Its first entry's position.
    double share;        ///< Of all the work,
    double done;         ///< and the part of that which has been reported.
    std::unique_ptr<window_product> product;
    bool is_written = false;
  };

  /// A window in no more memory than its entries need.
  std::unique_ptr<window_product> packed(window_product& product, const std::int64_t* offsets,
                                         std::int64_t nnz) const {
    const std::int64_t numbers = prob_.c.block.numbers();
    any_csr_arrays entries{.nnz = nnz,
                           .columns = buffer{work_.exec, nnz, size_of(c_.column_type)},
                           .values = buffer{work_.exec, nnz * numbers, size_of(c_.value_type)},
                           .column_type = c_.column_type,
                           .value_type = c_.value_type,
                           .memory = c_.memory};
    window_storage storage = storage_of(entries);
    storage.offsets = offsets;
    product.fill(work_.values(), storage);
    return std::make_unique<stored_window>(work_.exec, std::move(entries), numbers);
  }

  bool adopts_only_window() {
    any_csr_arrays* stored = parts_.size() == 1 && parts_[0].product
                                 ? parts_[0].product->stored(!work_.memory.is_limited())
                                 : nullptr;
    if (stored == nullptr || stored->column_type != c_.column_type || stored->value_type != c_.value_type)
      return false;
    c_.columns = std::move(stored->columns);
    c_.values = std::move(stored->values);
    return true;
  }

  void allocate() {
    auto arrays = allocate_together(
        prob_.exec, "the result",
        {{c_.nnz, size_of(c_.column_type)}, {c_.nnz, prob_.c.block.numbers() * size_of(c_.value_type)}});
    c_.columns = std::move(arrays[0]);
    c_.values = std::move(arrays[1]);
  }

  job& work_;
  const problem& prob_;
  any_csr_arrays c_;
  std::vector<held_window> parts_;
};

counted_rows::counted_rows(driver& windows)
    : windows_{windows}, sink_{std::make_unique<csr_sink>(windows.work())} {
  sink_->count(windows);
}

counted_rows::~counted_rows() = default;

std::int64_t counted_rows::nnz() const { return sink_->arrays().nnz; }
const std::int64_t* counted_rows::offsets() const { return offsets_of(sink_->arrays()); }

void counted_rows::write(const sparse::entry_writer& entries) {
  sink_->write(windows_, {offsets(), entries.columns, entries.column_type == type_id::int64, entries.values,
                          entries.value_type});
}

any_csr_arrays collect(driver& windows) {
  job& work = windows.work();
  any_csr_arrays c = csr_sink{work}.collect(windows);
  if (work.deferred.empty()) return c;
  window whole{work, work.all_rows(), 0, max_addressed_bytes};
  return whole.form(filtered(whole, std::move(c), work.stages.only(work.deferred)));
}

}  // namespace rowmill::spgemm
