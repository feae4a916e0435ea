#include "spgemm/tiles/device_side.hpp"

#include <rowmill/core/memory_checks.hpp>

#include <algorithm>
#include <atomic>
#include <utility>

#include "core/byte_sizes.hpp"

namespace rowmill::spgemm {

struct capped_device::meter {
  std::shared_ptr<memory_resource> upstream;
  std::size_t limit = 0;
  std::atomic<std::size_t> in_use = 0;
  std::atomic<bool> has_run_out = false;

  [[nodiscard]] std::size_t available() const {
    return std::min(less_or_zero(limit, in_use), upstream->available());
  }
};

namespace {

/// Unlike a budget's, it tells the driver of the limit, which then sizes its windows to fit.
template <class Space>
class capped_resource final : public resource_in<Space> {
 public:
  explicit capped_resource(std::shared_ptr<capped_device::meter> meter) : meter_{std::move(meter)} {}

  void* allocate(std::size_t bytes, cuda_stream stream) override {
    try {
      if (const std::size_t room = less_or_zero(meter_->limit, meter_->in_use); bytes > room)
        fail_out_of_memory("an array", Space::kind, bytes, room);
      void* data = meter_->upstream->allocate(bytes, stream);
      meter_->in_use += bytes;
      return data;
    } catch (const error&) {
      meter_->has_run_out = true;
      throw;
    }
  }

  void deallocate(void* data, std::size_t bytes, cuda_stream stream) noexcept override {
    meter_->upstream->deallocate(data, bytes, stream);
    meter_->in_use -= bytes;
  }

  [[nodiscard]] std::size_t available() const override { return meter_->available(); }
  void trim() override { meter_->upstream->trim(); }

 private:
  std::shared_ptr<capped_device::meter> meter_;
};

}  // namespace

capped_device::capped_device(const offload_executor& on)
    : meter_{std::make_shared<meter>()}, exec_{on.device}, threads_{thread_count(on.host)} {
  meter_->limit = on.device_limit != 0 ? std::min(on.device_limit, max_addressed_bytes) : max_addressed_bytes;
  dispatch_executor(on.device, [&]<class Executor>(Executor capped) {
    meter_->upstream = resource_of(capped);
    capped.memory = std::make_shared<capped_resource<typename Executor::memory_space>>(meter_);
    exec_ = capped;
  });
}

double capped_device::room() const { return static_cast<double>(meter_->available()); }
bool capped_device::has_run_out() { return meter_->has_run_out.exchange(false); }

void capped_device::move(std::span<const transfer> uploads, std::span<const transfer> downloads,
                         detail::function_ref<void()> meanwhile) const {
  run_transfers(exec_, threads_, uploads, downloads, meanwhile);
}

const void* shipment::add(const void* elements, index_range range, type_id type) {
  if (type == type_id::none || range.size() == 0) return nullptr;
  const void* from = advanced(elements, range.first, type);
  const std::size_t bytes = range.size() * size_of(type);
  for (const transfer& known : uploads_) {
    if (known.from == from && known.bytes == bytes) return known.to;
  }
  void* to = arrays_.emplace_back(*device_, range.size(), size_of(type)).data();
  uploads_.push_back({to, from, bytes});
  return to;
}

any_csr_view shipment::add(const any_csr_view& matrix, index_range rows) {
  const sparse::row_bounds bounds = sparse::bounds_of(matrix);
  const index_range entries{bounds[rows.first], bounds[rows.end]};
  any_csr_view copy = matrix;
  const std::size_t known = uploads_.size();
  copy.offsets = add(matrix.offsets, {rows.first, rows.end + 1}, matrix.offset_type);
  if (entries.first != 0 && uploads_.size() > known)
    shifted_.push_back({uploads_.back().to, matrix.offset_type, rows.size() + 1, entries.first});
  copy.rows = rows.size();
  copy.nnz = entries.size();
  copy.columns = add(matrix.columns, entries, matrix.column_type);
  copy.values = add(matrix.values, entries, matrix.value_type);
  copy.memory = device_->memory();
  copy.cache = nullptr;
  return copy;
}

any_csr_view shipment::add_own(any_csr_arrays matrix, structure known) {
  return add(sources_.emplace_back(std::move(matrix)).view(known));
}

optional_vector_view shipment::add(const optional_vector_view& vector, index_range range) {
  if (!vector) return {};
  return {add(vector.data, range, vector.type), range.size(), vector.type, device_->memory()};
}

void shipment::unpack() {
  for (const shifted_offsets& some : std::exchange(shifted_, {})) {
    with_kernels(*device_, [&](auto run) {
      run.shift({some.offsets, some.type}, some.count, -some.first, some.offsets, some.type);
    });
  }
  uploads_.clear();
  sources_.clear();
}

std::size_t shipment::bytes() const {
  std::size_t total = 0;
  for (const buffer& array : arrays_) total += array.bytes();
  return total;
}

}  // namespace rowmill::spgemm
