// Holds the real cuSPARSE to what exchanges.hpp says of it. With the argument "preloaded", rowmill's answer
// will do wherever cuSPARSE's is no product; with "faked" always, since cuSPARSE is then rowmill too.
#include <cstdlib>
#include <iostream>
#include <string_view>

#include "compat/caller.hpp"
#include "compat/exchanges.hpp"
#include "compat/script.hpp"

int main(int count, char** words) {
  using namespace rowmill::test;
  const std::string_view mode = count > 1 ? words[1] : "";
  if (CUSPARSE_VER_MAJOR != 12 || CUSPARSE_VER_MINOR != 6) {
    std::cout << "Skipped: the table is of cuSPARSE 12.6\n";
    return 0;
  }
  if (!has_gpu() && mode != "faked") {
    const char* variable = std::getenv("ROWMILL_REQUIRE_GPU");
    const bool required = variable != nullptr && std::string_view{variable} == "1";
    std::cout << (required ? "Failed" : "Skipped") << ": no GPU\n";
    return required ? 1 : 0;
  }
  int run = 0;
  int wrong = 0;
  for (const auto& [script, ours, theirs] : exchanges()) {
    if (theirs == undefined) continue;
    ++run;
    const bool is_product = theirs.find('[') != std::string::npos && theirs != answers::nothing;
    const bool takes_ours = mode == "faked" || (mode == "preloaded" && !is_product);
    if (const std::string answer = run_script(script); answer != theirs && !(takes_ours && answer == ours)) {
      std::cout << script << "\n  answered " << answer << "\n  expected " << theirs << '\n';
      ++wrong;
    }
  }
  std::cout << run - wrong << " of " << run << " scripts were answered as the table says\n";
  return wrong > 0 ? 1 : 0;
}
