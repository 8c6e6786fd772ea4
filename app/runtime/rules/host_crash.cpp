// A fatal signal in the host code that no other rule explains.
#include <csignal>

#include "base/text.hpp"
#include "runtime/rules/rules.hpp"

namespace wg {
namespace {

std::pair<std::string, std::string> explain_access(const IncidentContext& context,
                                                   const HostCrash& crash) {
  const std::string_view verb = crash.is_write ? "writes" : "reads";
  if (crash.is_stack_overflow) {
    return {"The host code overflows its stack",
            "A local array of several megabytes does not fit there: use std::vector, malloc or "
            "static. Otherwise look for a recursion that does not end."};
  }
  if (context.record.classify_address(crash.address) == AddressRegion::null) {
    return {std::format("The host {} through a null pointer", verb),
            "Check that the pointer was set: an allocation or fopen may have failed, or argv may "
            "have no such argument."};
  }
  if (const int index = context.record.find_allocation(crash.address); index >= 0) {
    const AllocationRecord& allocation = context.record.allocations[index];
    return {std::format("The host {} outside {}", verb, context.format_allocation(index)),
            std::format("It has {}{}, and this is byte {}. {} takes bytes, not elements.",
                        format_count(allocation.bytes, "byte"),
                        context.format_line_suffix(allocation.location),
                        format_integer(static_cast<i64>(crash.address - allocation.address)),
                        get_allocator_name(allocation))};
  }
  return {"The host code crashes on an invalid address",
          "A pointer was never set or has been freed, or an index is far outside its array."};
}

std::pair<std::string, std::string> explain_crash(const IncidentContext& context,
                                                  const HostCrash& crash) {
  switch (crash.signal) {
    case SIGABRT:
      return {"The host code aborts",
              "An assertion failed, an exception was not caught, or the C library found its heap "
              "corrupted by an earlier overrun. The program's standard error says which."};
    case SIGFPE:
      return {"The host code divides an integer by zero", "Check the divisor on this line."};
    case SIGILL:
      return {"The host code reaches an illegal instruction",
              "A function that must return a value may end without a return statement."};
    default: return explain_access(context, crash);
  }
}

}  // namespace

std::optional<HostFinding> diagnose_host_crash(const IncidentContext& context) {
  const auto* crash = context.find_evidence<HostCrash>();
  if (crash == nullptr) return std::nullopt;
  auto [headline, cause] = explain_crash(context, *crash);
  return context.make_finding(FindingKind::host_crash, std::move(headline), std::move(cause),
                              crash->address);
}

}  // namespace wg
