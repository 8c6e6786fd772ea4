#include "diagnostics/finding_kind.hpp"

#include <magic_enum/magic_enum.hpp>

namespace wg {

std::string_view to_string(FindingKind kind) { return magic_enum::enum_name(kind); }

FindingKind to_finding_kind(FaultKind kind) {
  return magic_enum::enum_cast<FindingKind>(to_string(kind)).value();
}

}  // namespace wg
