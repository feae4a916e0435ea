// The table of live tokens. No number is given out twice, so a stale copy never names a later object.
#include <cstdint>
#include <mutex>
#include <unordered_set>

#include "c/status.hpp"

namespace {

struct token_table {
  std::mutex guard;
  std::unordered_set<std::int64_t> live;
  std::int64_t last = 0;
};

/// Never destroyed, since a program may destroy its handles as it exits.
token_table& tokens() {
  static auto* const table = new token_table;
  return *table;
}

}  // namespace

rowmill_status rowmill_token_create(int64_t* token) {
  return rowmill::c::guarded([&] {
    std::int64_t& made = rowmill::c::required(token, "the place for the token") = 0;
    const std::scoped_lock lock{tokens().guard};
    made = *tokens().live.insert(++tokens().last).first;
  });
}

int rowmill_token_is_live(int64_t token) {
  if (token == 0) return 0;
  const std::scoped_lock lock{tokens().guard};
  return tokens().live.contains(token) ? 1 : 0;
}

void rowmill_token_destroy(int64_t token) {
  if (token == 0) return;
  const std::scoped_lock lock{tokens().guard};
  tokens().live.erase(token);
}
