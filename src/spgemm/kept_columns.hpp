// Lets a front that holds an unchanging B pay once, and not in every product, for what must be known of its
// columns: their statistics for a score, and their sketches for pruning.
#pragma once

#include <rowmill/sparse/multiply_options.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "spgemm/scores.hpp"

namespace rowmill::spgemm {

namespace pruning {
struct sketched_columns;
}  // namespace pruning

/// Of one matrix. Threads may share it. A product is given it in its `call_context`.
class kept_columns {
 public:
  /// The first time, `measure` gives them, in a buffer that any stream may read.
  template <class Measure>
  const line_statistics* statistics(score_kind score, const Measure& measure) {
    const std::scoped_lock lock{mutex_};
    buffer& columns = by_score_[score];
    if (columns.data() == nullptr) columns = measure();
    return static_cast<const line_statistics*>(columns.data());
  }

  using shared_sketches = std::shared_ptr<const pruning::sketched_columns>;

  /// For bars that are `relative`, or for the others. Null if none were kept.
  shared_sketches sketches(bool relative) {
    const std::scoped_lock lock{mutex_};
    return sketches_[relative];
  }

  /// Notes what sketches might have saved a product. Returns true, and starts again, once that has added up
  /// to their cost.
  bool would_have_paid(double saving, double cost) {
    const std::scoped_lock lock{mutex_};
    saving += missed_savings_;
    missed_savings_ = saving < cost ? saving : 0;
    return saving >= cost;
  }

  /// Takes arrays that any stream may read.
  void keep_sketches(bool relative, shared_sketches made) {
    const std::scoped_lock lock{mutex_};
    sketches_[relative] = std::move(made);
  }

 private:
  std::mutex mutex_;
  std::map<score_kind, buffer> by_score_;
  std::map<bool, shared_sketches> sketches_;
  double missed_savings_ = 0;
};

}  // namespace rowmill::spgemm
