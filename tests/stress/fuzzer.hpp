// Mutates texts at random, and checks that each is then parsed or rejected.
// WARPGLASS_FUZZ=ITERATIONS[:SEED] runs more iterations than the suite does; see sanitize.sh.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace wg::test {

using Strings = std::vector<std::string>;

class Fuzzer {
 public:
  explicit Fuzzer(i64 default_iteration_count);

  [[nodiscard]] i64 get_iteration_count() const { return iteration_count_; }
  std::size_t get_random_index(std::size_t count) {
    return random_() % std::max<std::size_t>(count, 1);
  }

  // `parse` gets a mutated text and the index of its seed, and may throw an Error. Entries of
  // `dictionary` are inserted into the texts. With WARPGLASS_GUIDE_FUZZ, a text that reaches new
  // code joins the corpus.
  void fuzz_parser(const Strings& seeds, const Strings& dictionary,
                   const std::function<void(const std::string& text, std::size_t seed)>& parse);

 private:
  void mutate_text(std::string& text, const std::string& donor, const Strings& dictionary);

  bool is_long_run_ = false;
  i64 iteration_count_ = 0;
  std::mt19937_64 random_;
};

}  // namespace wg::test
