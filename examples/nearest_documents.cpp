// Finds the document most like each of some others, on the GPU if there is one. A row of X holds a document's
// words, scaled to length 1, so X·Xᵀ holds the cosines of all pairs. Top-k keeps the best of each row, and
// the others are never all in memory.
#include <rowmill/core/devices.hpp>
#include <rowmill/sparse/multiply.hpp>

#include <cmath>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace {

rowmill::csr_matrix<float> words_of(const std::vector<std::string>& documents) {
  std::map<std::string, std::int32_t> numbers;
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int32_t> columns;
  std::vector<float> weights;
  for (const std::string& document : documents) {
    std::istringstream text{document};
    const std::set<std::string> words{std::istream_iterator<std::string>{text}, {}};
    for (const std::string& word : words) {
      columns.push_back(numbers.emplace(word, numbers.size()).first->second);
      weights.push_back(1 / std::sqrt(static_cast<float>(words.size())));
    }
    offsets.push_back(std::ssize(columns));
  }
  const rowmill::csr_view<float> borrowed{
      {std::ssize(numbers), {offsets.data(), std::ssize(offsets)}, {columns.data(), std::ssize(columns)}},
      {weights.data(), std::ssize(weights)}};
  return rowmill::copy_to(rowmill::cpu_executor{}, borrowed);
}

template <rowmill::executor Executor>
rowmill::csr_matrix<float> nearest(const Executor& exec, const rowmill::csr_matrix<float>& words) {
  const auto x = rowmill::copy_to(exec, words);
  const auto best = rowmill::multiply(
      exec, x, x, {.transpose_b = true, .drop_diagonal = true, .threshold = 0.3, .top_k = 1});
  return rowmill::copy_to_host(exec, best);
}

}  // namespace

int main() try {
  const std::vector<std::string> documents{"the cat sat on the mat", "sparse matrices multiply fast",
                                           "a cat sat on a hat", "dense matrices multiply fast too",
                                           "the end"};
  const auto words = words_of(documents);
  const auto gpus = rowmill::find_gpus().usable;
  const auto best = gpus.empty() ? nearest(rowmill::cpu_executor{}, words)
                                 : nearest(rowmill::cuda_executor{.device = gpus.front().device}, words);

  std::vector<std::int32_t> found;
  const auto graph = best.graph();
  for (std::int64_t document = 0; document < best.rows(); ++document) {
    for (auto entry = graph.offsets()[document]; entry < graph.offsets()[document + 1]; ++entry) {
      found.push_back(graph.columns()[entry]);
      std::cout << documents[document] << " | " << documents[found.back()] << " | " << best.values()[entry]
                << "\n";
    }
  }
  return found == std::vector<std::int32_t>{2, 3, 0, 1, 0} ? 0 : 1;
} catch (const rowmill::error& failure) {
  std::cerr << failure.what() << "\n";
  return 1;
}
