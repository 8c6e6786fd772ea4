#include "platform/terminal.hpp"

#include <unicode/unistr.h>
#include <unicode/utf8.h>
#include <unistd.h>

#include <cstdio>
#include <format>
#include <new>

#include "base/numbers.hpp"

namespace wg {
namespace {

struct OutputFilter {
  std::FILE* destination = nullptr;
  std::string pending;  // the start of a UTF-8 sequence that the next write completes
};

ssize_t write_filtered(void* cookie, const char* bytes, std::size_t size) {
  OutputFilter& filter = *static_cast<OutputFilter*>(cookie);
  filter.pending.append(bytes, size);
  auto complete_size = static_cast<i32>(filter.pending.size());
  const auto* data = reinterpret_cast<const u8*>(filter.pending.data());
  U8_TRUNCATE_IF_INCOMPLETE(data, 0, complete_size);
  const std::string escaped =
      escape_control_characters(std::string_view(filter.pending).substr(0, complete_size));
  filter.pending.erase(0, complete_size);
  const bool is_written =
      std::fwrite(escaped.data(), 1, escaped.size(), filter.destination) == escaped.size() &&
      std::fflush(filter.destination) == 0;
  return is_written ? static_cast<ssize_t>(size) : 0;
}

// The stream and its filter are never freed: exit flushes streams after static destructors ran.
std::FILE* open_filtered_stream(std::FILE* destination, int buffer_mode) {
  std::FILE* stream = fopencookie(new OutputFilter{destination}, "w", {.write = write_filtered});
  if (stream == nullptr) throw std::bad_alloc();
  // Full buffering is the default. Requesting it makes glibc allocate a buffer but leave the write
  // pointer null, which libstdc++ 16's std::print then writes through.
  if (buffer_mode != _IOFBF) std::setvbuf(stream, nullptr, buffer_mode, BUFSIZ);
  return stream;
}

}  // namespace

std::string escape_control_characters(std::string_view text) {
  std::string valid;
  icu::UnicodeString::fromUTF8(text).toUTF8String(valid);
  std::string escaped;
  for (std::size_t index = 0; index < valid.size(); ++index) {
    const auto byte = static_cast<u8>(valid[index]);
    // U+0080 to U+009F are encoded as C2 80 to C2 9F.
    const bool is_c1 = byte == 0xC2 && static_cast<u8>(valid[index + 1]) < 0xA0;
    if (byte == '\v' || byte == '\f') {
      escaped += ' ';
    } else if (is_c1 || byte == 0x7F || (byte < ' ' && byte != '\n' && byte != '\t')) {
      index += is_c1 ? 1 : 0;
      escaped += std::format("\\u{:04x}", static_cast<u8>(valid[index]));
    } else {
      escaped += valid[index];
    }
  }
  return escaped;
}

void install_output_filters() {
  stdout = open_filtered_stream(stdout, isatty(STDOUT_FILENO) != 0 ? _IOLBF : _IOFBF);
  stderr = open_filtered_stream(stderr, _IONBF);
}

bool is_stderr_terminal() { return isatty(STDERR_FILENO) != 0; }

void print_progress(std::string_view text) {
  dprintf(STDERR_FILENO, "%s\r", escape_control_characters(text).c_str());
}

}  // namespace wg
