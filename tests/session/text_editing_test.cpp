// The editor's text model, with no window.
#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "session/editing/text/code_edits.hpp"

namespace wg::test {
namespace {

// `^` marks the selection's anchor, and `|` its cursor.
TextDocument parse_marked_text(const std::string& marked) {
  const auto cursor = static_cast<int>(replace_all(marked, "^", "").find('|'));
  const auto anchor = static_cast<int>(replace_all(marked, "|", "").find('^'));
  TextDocument document(replace_all(replace_all(marked, "^", ""), "|", ""));
  document.set_selection({anchor < 0 ? cursor : anchor, cursor});
  return document;
}

std::string format_marked_text(const TextDocument& document) {
  const auto [anchor, cursor] = document.get_selection();
  std::string text = document.get_text();
  text.insert(cursor, "|");
  return anchor == cursor ? text : text.insert(anchor + (anchor > cursor ? 1 : 0), "^");
}

// Also checks that the command is one undo step.
std::string apply_command(const std::string& marked,
                          const std::function<void(TextDocument&)>& command) {
  TextDocument document = parse_marked_text(marked);
  command(document);
  std::string result = format_marked_text(document);
  if (!document.can_undo()) return result;
  document.undo_edit();
  EXPECT_EQ(format_marked_text(document), marked);
  document.redo_edit();
  EXPECT_EQ(format_marked_text(document), result);
  return result;
}

void type_characters(TextDocument& document, std::string_view text) {
  for (const char character : text)
    character == '\n' ? insert_newline(document) : type_text(document, {character});
}

TEST(TextEditing, IndentationChangesEachSelectedLineAndKeepsTheSelection) {
  EXPECT_EQ(apply_command("a\n^b\n\nc\n|d", insert_indentation), "a\n^  b\n\n  c\n|d");
  EXPECT_EQ(apply_command("a|a\nb^b", insert_indentation), "  a|a\n  b^b");
  EXPECT_EQ(apply_command("^\ta\nb|", insert_indentation), "^\t\ta\n\tb|");
  EXPECT_EQ(apply_command("f {\n    a|", insert_indentation), "f {\n    a   |");
  EXPECT_EQ(apply_command(" ^   a\n b\n\tc\nd|", remove_indentation), "^  a\nb\nc\nd|");
  EXPECT_EQ(apply_command("  a\n|  b", remove_indentation), "  a\n|b");
  EXPECT_EQ(apply_command("a\n|", remove_indentation), "a\n|");
}

TEST(TextEditing, ANewLineFollowsTheBlockStructure) {
  EXPECT_EQ(apply_command("  a;|", insert_newline), "  a;\n  |");
  EXPECT_EQ(apply_command("f() {|}", insert_newline), "f() {\n  |\n}");
  EXPECT_EQ(apply_command("  a; |  b;", insert_newline), "  a;\n  |b;");
  EXPECT_EQ(apply_command("f(int a,\n    int b) {|", insert_newline),
            "f(int a,\n    int b) {\n  |");
  TextDocument document;
  type_characters(document, "void f() {\nif (a) {\nb();\n}\n}");
  EXPECT_EQ(document.get_text(), "void f() {\n  if (a) {\n    b();\n  }\n}");
}

TEST(TextEditing, ACommentIsToggledAtTheOutermostIndentation) {
  EXPECT_EQ(apply_command("^  a\n\n    b|", toggle_comment), "^  // a\n\n  //   b|");
  EXPECT_EQ(apply_command("^  // a\n  //b|", toggle_comment), "^  a\n  b|");
  EXPECT_EQ(apply_command("^// a\nb|", toggle_comment), "^// // a\n// b|");
  EXPECT_EQ(apply_command("a|b", toggle_comment), "// a|b");
}

TEST(TextEditing, TypingAndDeletionAreUndoneByWord) {
  TextDocument document;
  type_characters(document, "int total = 10");
  for (const char* expected : {"int total = |", "int |", "|"}) {
    document.undo_edit();
    EXPECT_EQ(format_marked_text(document), expected);
  }
  document = parse_marked_text("one two|");
  for (int count = 0; count < 6; ++count) delete_text(document, TextUnit::character, -1);
  document.undo_edit();
  EXPECT_EQ(format_marked_text(document), "one |");
  document.undo_edit();
  EXPECT_EQ(format_marked_text(document), "one two|");
}

TEST(TextEditing, TheCursorMovesOverWholeCharactersAndWords) {
  const auto delete_backwards = [](TextUnit unit) {
    return [unit](TextDocument& document) { delete_text(document, unit, -1); };
  };
  EXPECT_EQ(apply_command("a変|", delete_backwards(TextUnit::character)), "a|");
  EXPECT_EQ(apply_command("ae\u0301|", delete_backwards(TextUnit::character)), "a|");
  EXPECT_EQ(apply_command("a.größe  |", delete_backwards(TextUnit::word)), "a.|");
  EXPECT_EQ(apply_command("a\n|b", delete_backwards(TextUnit::word)), "a|b");
  const TextDocument document("  ab cd");
  EXPECT_EQ(move_offset(document, 6, TextUnit::line_edge, -1), 2);
  EXPECT_EQ(move_offset(document, 2, TextUnit::line_edge, -1), 0);
  EXPECT_EQ(find_word(document, 3), (TextSelection{2, 4}));
}

TEST(TextEditing, BracketsInCommentsAndLiteralsAreNotMatched) {
  EXPECT_EQ(match_brackets("(')'/*)*/)"), (std::map<int, int>{{0, 9}, {9, 0}}));
  EXPECT_EQ(match_brackets("{(]}"), (std::map<int, int>{{0, 3}, {1, -1}, {2, -1}, {3, 0}}));
}

TEST(TextEditing, SearchWrapsAndHeedsCaseOnlyWithACapital) {
  EXPECT_EQ(find_matches("Row row", "row"), (std::vector{0, 4}));
  EXPECT_EQ(find_matches("Row row", "Row"), std::vector{0});
  TextDocument document = parse_marked_text("ab ab a|b");
  select_match(document, "ab", 1);
  EXPECT_EQ(format_marked_text(document), "^ab| ab ab");
  select_match(document, "ab", -1);
  replace_match(document, "ab", "abab");
  EXPECT_EQ(format_marked_text(document), "^ab| ab abab");
  EXPECT_EQ(
      apply_command("|a.a.b", [](TextDocument& text) { replace_all_matches(text, "a", "aa"); }),
      "aa.aa|.b");
}

TEST(TextEditing, AnEditPastTheSizeLimitChangesNothing) {
  TextDocument document(std::string(1000, 'a'));
  EXPECT_THROW(paste_text(document, std::string(limits::kMaxSourceBytes, 'b')), Error);
  EXPECT_THROW(replace_all_matches(document, "a", std::string(100'000, 'b')), Error);
  EXPECT_EQ(document.get_text(), std::string(1000, 'a'));
  EXPECT_FALSE(document.can_undo());
}

TEST(TextEditing, UndoingAnySequenceOfCommandsRestoresTheText) {
  const std::string original = "void f() {\n  // größe\n\tg(a[1]);\n}\n";
  TextDocument document(original);
  for (u64 step = 0; step < 3000; ++step) {
    const u64 random = hash_index(7, step);
    const int direction = (random & 256) != 0 ? 1 : -1;
    const auto unit = static_cast<TextUnit>(random / 512 % 3);
    const auto [anchor, cursor] = document.get_selection();
    const int moved = move_offset(document, cursor, unit, direction);
    switch (random % 11) {
      case 0: insert_newline(document); break;
      case 1: toggle_comment(document); break;
      case 2: insert_indentation(document); break;
      case 3: remove_indentation(document); break;
      case 4: delete_text(document, unit, direction); break;
      case 5: document.set_selection({anchor, moved}); break;
      case 6: document.set_selection({moved, moved}); break;
      case 7: direction > 0 ? document.undo_edit() : document.redo_edit(); break;
      default: type_text(document, {"ab {}()"[random / 4096 % 7]});
    }
  }
  const std::string edited = document.get_text();
  int undo_count = 0;
  for (; document.can_undo(); ++undo_count) document.undo_edit();
  EXPECT_EQ(document.get_text(), original);
  for (; undo_count > 0; --undo_count) document.redo_edit();
  EXPECT_EQ(document.get_text(), edited);
}

}  // namespace
}  // namespace wg::test
