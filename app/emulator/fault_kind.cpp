#include "emulator/fault_kind.hpp"

#include <magic_enum/magic_enum.hpp>

namespace wg {

std::string_view to_string(FaultKind kind) { return magic_enum::enum_name(kind); }

}  // namespace wg
