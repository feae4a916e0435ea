// What is kept beside some of a program's descriptors.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <utility>

namespace rowmill::preload {

/// Owns one `Owner`, a smart pointer, for each address. Any threads may use it, each with its own addresses
/// or only to read. What leaves it is destroyed outside the lock.
template <class Owner>
class address_map {
 public:
  /// The one map of its type. It is never destroyed, since programs destroy descriptors at exit.
  static address_map& instance() {
    static auto* const map = new address_map;
    return *map;
  }

  /// Null if there is none.
  [[nodiscard]] typename Owner::pointer find(const void* address) const {
    const std::shared_lock lock{mutex_};
    const auto found = owners_.find(address);
    return found != owners_.end() ? found->second.get() : nullptr;
  }

  void assign(const void* address, Owner owner) {
    const std::scoped_lock lock{mutex_};
    std::swap(owners_[address], owner);
  }

  void erase(const void* address) {
    typename decltype(owners_)::node_type leaving;
    const std::scoped_lock lock{mutex_};
    leaving = owners_.extract(address);
  }

 private:
  mutable std::shared_mutex mutex_;
  std::unordered_map<const void*, Owner> owners_;
};

}  // namespace rowmill::preload
