#include "compiler/subscript_errors.hpp"

namespace wg {

SubscriptError classify_subscript_error(const Diagnostic& diagnostic) {
  const std::string& message = diagnostic.message;
  if (diagnostic.kind != ErrorKind::compile_error) return SubscriptError::none;
  if (message.contains("expression must have pointer-to-object type"))
    return SubscriptError::on_scalar;
  if (!message.contains(R"(no operator "[]" matches)")) return SubscriptError::none;
  if (message.contains("cudaPitchedPtr [")) return SubscriptError::on_pitched_pointer;
  // The second subscript of a `float2*` or a `cuComplex*` applies to a struct.
  for (const std::string_view type : {"Complex [", "2 [", "3 [", "4 ["}) {
    if (message.contains(type)) return SubscriptError::on_scalar;
  }
  return SubscriptError::none;
}

void add_subscript_hint(Diagnostic& diagnostic) {
  switch (classify_subscript_error(diagnostic)) {
    case SubscriptError::on_scalar:
      diagnostic.message +=
          "; there is one subscript too many: a plain pointer takes one, as in d[i * cols + j]";
      break;
    case SubscriptError::on_pitched_pointer:
      diagnostic.message +=
          "; a cudaPitchedPtr is a struct: row y of slice z starts at (char*)a.ptr + (z * a.ysize "
          "+ y) * a.pitch";
      break;
    case SubscriptError::none: break;
  }
}

}  // namespace wg
