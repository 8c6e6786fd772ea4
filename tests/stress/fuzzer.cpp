#include "stress/fuzzer.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <print>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/tokens.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"

namespace {

constexpr std::size_t kCoverageSlotCount = 1 << 22;
bool reached[kCoverageSlotCount];
wg::i64 reached_count = 0;

}  // namespace

// With -fsanitize-coverage=trace-pc, the compiler calls this from every basic block.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the compiler's name
extern "C" __attribute__((no_sanitize_coverage, no_sanitize("address", "undefined"))) void
__sanitizer_cov_trace_pc() {
  const auto address = reinterpret_cast<std::uintptr_t>(__builtin_return_address(0));
  bool& is_covered =
      reached[(address - reinterpret_cast<std::uintptr_t>(reached)) / 5 % kCoverageSlotCount];
  if (is_covered) return;
  is_covered = true;
  ++reached_count;
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace wg::test {

// NOLINTNEXTLINE(bugprone-random-generator-seed): seeded below, repeatably
Fuzzer::Fuzzer(i64 default_iteration_count) {
  const Strings setting = split_string(get_environment_variable("WARPGLASS_FUZZ"), ':');
  is_long_run_ = !setting[0].empty();
  iteration_count_ = parse_integer(setting[0]).value_or(default_iteration_count);
  random_.seed(setting.size() > 1 ? parse_integer(setting[1]).value_or(0) : 0);
}

// Edits whole tokens and lines, so that many mutations pass the first check.
void Fuzzer::mutate_text(std::string& text, const std::string& donor, const Strings& dictionary) {
  static const Strings kNumbers = split_string(
      "0 1 -1 3 31 33 64 255 65536 2147483647 -2147483648 4294967296 68719476736 "
      "9223372036854775807 9223372036854775808 1e300 0.5",
      ' ');
  const auto find_line = [](const std::string& lines, std::size_t offset) {
    const std::size_t start = offset == 0 ? 0 : lines.rfind('\n', offset - 1) + 1;
    return std::pair{start, std::min(lines.find('\n', offset), lines.size() - 1) + 1 - start};
  };
  // Only a piece is split into tokens, which is quick and reaches into comments and strings too.
  const auto pick_token = [&](std::string_view full_text) {
    const std::size_t from = get_random_index(full_text.size());
    const std::vector<Token> tokens = tokenize_source(full_text.substr(from, 60));
    Token token = tokens.empty() ? Token{.text = full_text.substr(from, 1)}
                                 : tokens[std::min(1 + get_random_index(3), tokens.size() - 1)];
    token.offset += from;
    return token;
  };
  const std::string& word = dictionary[get_random_index(dictionary.size())];
  if (text.empty() || donor.empty()) {
    text += word;
    return;
  }
  const Token token = pick_token(text);
  const auto [line, length] = find_line(text, token.offset);
  const auto [donor_line, donor_length] = find_line(donor, get_random_index(donor.size()));
  const auto replace_token = [&](const std::string& with) {
    text.replace(token.offset, token.text.size(), with);
  };
  switch (token.kind == Token::Kind::number ? get_random_index(3) * 4 : get_random_index(20)) {
    case 0: replace_token(kNumbers[get_random_index(kNumbers.size())]); break;
    case 1: replace_token(""); break;
    case 2: text.insert(token.offset, word); break;
    case 3: text.erase(line, length); break;
    case 4: replace_token(std::to_string(get_random_index(70))); break;
    case 5:
      text.insert(find_line(text, get_random_index(text.size())).first, text.substr(line, length));
      break;
    case 6:
      text[token.offset + get_random_index(token.text.size())] =
          static_cast<char>(get_random_index(256));
      break;
    case 7:
      text.erase(get_random_index(2) * token.offset, get_random_index(4) == 0 ? token.offset : 0);
      break;
    case 8: replace_token(word); break;
    case 9: text[token.get_end_offset() - 1] = static_cast<char>('0' + get_random_index(10)); break;
    case 10: text.insert(line, donor, donor_line, donor_length); break;
    case 11: replace_token(std::string(pick_token(text).text)); break;
    case 12: replace_token(std::string(pick_token(donor).text)); break;
    default: {
      // A token that follows the same character elsewhere tends to be of the same kind.
      const std::string& source = get_random_index(2) == 0 ? text : donor;
      const std::size_t offset = source.find(text[token.offset - (token.offset > 0 ? 1 : 0)],
                                             get_random_index(source.size()));
      const std::string piece = offset == std::string::npos ? "" : source.substr(offset + 1, 60);
      const std::vector<Token> after = tokenize_source(piece);
      replace_token(after.empty() ? word : std::string(after[0].text));
    }
  }
}

void Fuzzer::fuzz_parser(const Strings& seeds, const Strings& dictionary,
                         const std::function<void(const std::string&, std::size_t)>& parse) {
  std::vector<std::pair<std::string, std::size_t>> corpus;
  for (const std::string& seed : seeds) corpus.emplace_back(seed, corpus.size());
  ASSERT_FALSE(corpus.empty());
  constexpr const char* kLastInput = "fuzz-input.txt";
  std::ofstream last_input(is_long_run_ ? kLastInput : "");
  i64 rejected_count = 0;
  for (i64 iteration = 0; iteration < iteration_count_; ++iteration) {
    auto [text, seed] =
        corpus[get_random_index(get_random_index(3) == 0 ? seeds.size() : corpus.size())];
    for (std::size_t edits = 1 + get_random_index(1 + get_random_index(4)); edits > 0; --edits)
      mutate_text(text, corpus[get_random_index(corpus.size())].first, dictionary);
    if (is_long_run_) {
      // Saved first, because a crash or a hang cannot report its input.
      last_input.seekp(0) << text << '\n' << std::flush;
      std::filesystem::resize_file(kLastInput, text.size() + 1);
      alarm(120);
    }
    const i64 before = reached_count;
    const auto result = try_invoke([&] { parse(text, seed); });
    rejected_count += result ? 0 : 1;
    ASSERT_TRUE(result || result.error().kind != ErrorKind::internal)
        << result.error().message << '\n'
        << text;
    ASSERT_FALSE(testing::Test::HasFailure()) << text;
    if (reached_count > before && (result || get_random_index(4) == 0))
      corpus.emplace_back(std::move(text), seed);
  }
  alarm(0);
  std::println("{} read, {} refused; {} seeds grew to {}, and reached {} basic blocks",
               iteration_count_ - rejected_count, rejected_count, seeds.size(), corpus.size(),
               reached_count);
  EXPECT_TRUE(iteration_count_ < 100 || (rejected_count > 0 && rejected_count < iteration_count_));
}

}  // namespace wg::test
