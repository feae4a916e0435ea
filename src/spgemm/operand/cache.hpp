// What products have derived from a `prepared_matrix`, so that each thing is derived once.
#pragma once

#include <rowmill/core/executor.hpp>
#include <rowmill/sparse/any_csr.hpp>

#include <atomic>
#include <memory>
#include <typeindex>
#include <utility>

#include "spgemm/budget.hpp"

namespace rowmill::detail {

/// Threads may share it. What it keeps is complete, so any stream may read it. It takes no lock, which a
/// fork could leave held.
class matrix_cache {
 public:
  matrix_cache(const any_executor& exec, const any_csr_view& matrix) : memory_{exec}, matrix_{matrix} {}
  matrix_cache(const matrix_cache&) = delete;
  matrix_cache& operator=(const matrix_cache&) = delete;
  ~matrix_cache() {
    for (const entry* kept = newest_; kept != nullptr;) delete std::exchange(kept, kept->older);
  }

  /// The cache that a view points at, unless the view has since been made to show other arrays.
  static const matrix_cache* of(const any_csr_view& view);

  [[nodiscard]] const any_csr_view& matrix() const { return matrix_; }
  [[nodiscard]] std::size_t bytes() const { return memory_.bytes_in_use(); }

  /// Null if none is kept. A key tells apart the things of one type.
  template <class T>
  [[nodiscard]] std::shared_ptr<T> find(unsigned key) const {
    for (const entry* kept = newest_; kept != nullptr; kept = kept->older) {
      if (kept->key == key && kept->type == typeid(T)) return std::static_pointer_cast<T>(kept->value);
    }
    return nullptr;
  }

  /// The first time, `make(exec)` derives it on the matrix's own executor.
  template <class T, class Make>
  [[nodiscard]] std::shared_ptr<T> get(unsigned key, Make make) const {
    if (auto found = find<T>(key)) return found;
    std::shared_ptr<T> made = make(memory_.exec());
    fence(memory_.exec());
    auto added = std::make_unique<entry>(entry{typeid(T), key, made, newest_});
    do {
      if (auto found = find<T>(key)) return found;
    } while (!newest_.compare_exchange_strong(added->older, added.get()));
    static_cast<void>(added.release());
    return made;
  }

  /// Notes what a call would have saved with the thing of this key. Returns true, and starts again, once such
  /// savings have added up to its cost.
  [[nodiscard]] bool would_have_paid(unsigned key, double saving, double cost) const {
    const auto missed =
        get<missed_savings>(key, [](const any_executor&) { return std::make_shared<missed_savings>(); });
    if (missed->total.fetch_add(saving) + saving < cost) return false;
    missed->total = 0;
    return true;
  }

 private:
  struct missed_savings {
    std::atomic<double> total = 0;
  };

  struct entry {
    std::type_index type;
    unsigned key;
    std::shared_ptr<void> value;
    const entry* older;
  };

  spgemm::budget memory_;
  any_csr_view matrix_;
  mutable std::atomic<const entry*> newest_ = nullptr;
};

}  // namespace rowmill::detail
