#include "formats/saved_experiment.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

std::string read_sample() {
  return read_text_file(get_data_path("formats/version-1.warpglass"), limits::kMaxSavedFileBytes);
}

SavedExperiment load_from_bytes(const std::string& bytes) {
  const TemporaryDirectory directory;
  write_file_atomically(directory.get_path() / "a.warpglass", bytes);
  return load_saved_experiment(directory.get_path() / "a.warpglass");
}

std::string get_parse_error(const std::string& from, const std::string& to) {
  return get_error_message(
      [&] { parse_saved_experiment(replace_all(read_sample(), from, to), "a"); });
}

// Seeded text made of all that quoting could get wrong.
std::string generate_quoting_text(u64 seed) {
  constexpr std::string_view kPieces[] = {"'",  "'''",  "\"",   "\"\"\"", "\\",     "\n",
                                          "\r", "\t",   " ",    "#",      "[view]", "=",
                                          "é",  "\x7f", "\x01", "a"};
  std::string text;
  for (u64 i = 0; i < hash_index(seed, 99) % 9; ++i)
    text += kPieces[hash_index(seed, i) % std::size(kPieces)];
  return text;
}

TEST(SavedFile, VersionOneOpensAndIsWrittenBackTheSame) {
  const SavedExperiment saved = parse_saved_experiment(read_sample());
  EXPECT_EQ(saved.setup.selection.layout, "own-pitch");
  EXPECT_EQ(saved.setup.selection.shape, (Dim3{1025, 64}));
  EXPECT_EQ(saved.setup.selection.parameters.at("padding"), 3);
  EXPECT_EQ(saved.view.at("warp"), "1");
  EXPECT_EQ(saved.measurements, (std::vector<Measurement>{{"A made-up GPU", "2027-01-02",
                                                           CacheMode::cold, 3.5, 0.25, true}}));
  EXPECT_EQ(analyze_experiment(saved.setup.make_experiment())
                .sum_cost(Space::global, AccessKind::load)
                .sectors,
            64);
  EXPECT_EQ(serialize_saved_experiment(saved), read_sample());
}

TEST(SavedFile, AnyTextComesBackAsItWas) {
  for (u64 seed = 0; seed < 3000; seed += 4) {
    SavedExperiment saved{.view = {{"panel", generate_quoting_text(seed)}}};
    saved.setup.custom = {
        .source = generate_quoting_text(seed + 1),
        .arguments = {{generate_quoting_text(seed + 2), generate_quoting_text(seed + 3)}}};
    ASSERT_EQ(load_from_bytes(serialize_saved_experiment(saved)), saved)
        << serialize_saved_experiment(saved);
  }
}

TEST(SavedFile, OpensTheSameFromAnyEditor) {
  const SavedExperiment plain = parse_saved_experiment(read_sample());
  EXPECT_EQ(load_from_bytes(replace_all(read_sample(), "\n", "\r\n")), plain);
  EXPECT_EQ(load_from_bytes("\xef\xbb\xbf" + read_sample()), plain);
  EXPECT_EQ(load_from_bytes("\n\n" + replace_all(read_sample(), "\n[", "\n\n\n  [")), plain);
  EXPECT_EQ(load_from_bytes(replace_all(read_sample(), "n = \"256\"", "n = 256")), plain);
  EXPECT_EQ(load_from_bytes(replace_all(read_sample(), "\"2027-01-02\"", "2027-01-02")), plain);
  for (const auto& [from, to] : Settings{{"[pickers", "[Pickers"},
                                         {"layout", "LAYOUT"},
                                         {"own-pitch", "Own-Pitch"},
                                         {"1025x64", "1025 X 64"},
                                         {"padding", "Padding"},
                                         {"warp ", "Warp "},
                                         {"cold", "Cold"}}) {
    EXPECT_EQ(load_from_bytes(replace_all(read_sample(), from, to)), plain) << to;
  }
}

TEST(SavedFile, RefusalsGiveTheLineAndTheCause) {
  EXPECT_TRUE(get_parse_error("warpglass = 1", "warpglass = 2\nnew = 1")
                  .starts_with("a:2: the file has format version 2"));
  EXPECT_TRUE(get_parse_error("warpglass = 1", "").contains("format version"));
  EXPECT_TRUE(
      get_parse_error("own-pitch", "own-pitc").starts_with("a:6: there is no layout 'own-pitc'"));
  EXPECT_TRUE(get_parse_error("1025x64", "0x64").starts_with("a:10: shape '0x64'"));
  EXPECT_TRUE(get_parse_error("mapping =", "maping =").starts_with("a:7: 'maping' is not known"));
  EXPECT_TRUE(get_parse_error("3.5", "\"3,5\"").contains("must be a number"));
  EXPECT_TRUE(get_parse_error("}\n'''", "}").contains("not valid TOML"));
  EXPECT_TRUE(get_parse_error("element =", "Layout =").contains("is also given"));
}

TEST(SavedFile, HasNoKeyForACommand) {
  EXPECT_TRUE(get_parse_error("arch =", "via =").contains("'via' is not known"));
}

TEST(SavedFile, DamageIsRefusedOrHarmless) {
  const std::string full_text = read_sample();
  constexpr std::string_view kMarks = "[]{}=.,\"'#\n\\-+_:0a \xc3";
  for (std::size_t offset = 0; offset < full_text.size(); ++offset) {
    std::vector<std::string> damaged{full_text.substr(0, offset)};
    for (const char mark : kMarks)
      damaged.push_back(full_text.substr(0, offset) + mark + full_text.substr(offset + 1));
    for (const std::string& text : damaged) {
      const auto result = try_invoke([&] { return parse_saved_experiment(text); });
      ASSERT_TRUE(result || result.error().kind == ErrorKind::bad_input) << text;
    }
  }
}

}  // namespace
}  // namespace wg::test
