// The sinks of `estimate` and `multiply`.
#pragma once

#include <rowmill/sparse/any_csr.hpp>

#include <cstdint>

#include "spgemm/driver.hpp"

namespace rowmill::spgemm {

/// Keeps nothing: the driver's totals are all that is wanted.
class discarding_sink final : public sink {
 public:
  discarding_sink(const any_executor& exec, const cut& chosen);

  std::int64_t* offsets_for(const window& part) override;
  void counted(const window& /*part*/, bool /*again*/) override {}

 private:
  buffer offsets_;
};

/// Has windows of whole rows written straight into C. The caller gives C its offsets before the first sweep,
/// and its columns and values before the second.
class in_place_sink final : public entry_sink {
 public:
  in_place_sink(const any_executor& exec, const any_csr_arrays& c) : exec_{exec}, c_{c} {}

  std::int64_t* offsets_for(const window& part) override;
  void counted(const window& part, bool again) override;
  [[nodiscard]] bool keeps_offsets() const override { return true; }
  window_storage storage_for(const window& part) override;

 private:
  const any_executor& exec_;
  const any_csr_arrays& c_;
};

/// Takes windows of some columns, and appends each of their rows to C's. The caller's part is as above.
class gathering_sink final : public entry_sink {
 public:
  gathering_sink(const any_executor& exec, const any_csr_arrays& c, const cut& chosen);

  std::int64_t* offsets_for(const window& part) override;
  void counted(const window& part, bool again) override;
  window_storage storage_for(const window& part) override;
  void filled(const window& part) override;

 private:
  /// C's offsets from the second on. For each row they hold its length in the first sweep, and where its next
  /// entry goes in the second; so in the end they hold where it ends, as they must.
  [[nodiscard]] std::int64_t* row_ends() const { return offsets_of(c_) + 1; }
  void add_row_lengths(const window& part) const;

  const any_executor& exec_;
  const any_csr_arrays& c_;
  any_csr_arrays piece_;
  bool filling_ = false;
};

}  // namespace rowmill::spgemm
