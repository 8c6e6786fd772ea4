// A read of shared, local or device memory that nothing has written.
#include "analysis/element_names.hpp"
#include "base/text.hpp"
#include "diagnostics/rules/hazards/hazard_rules.hpp"

namespace wg {

Finding diagnose_uninitialised_read(const PreparedLaunch& prepared, const UninitialisedRead& read) {
  const Launch& launch = prepared.launch;
  const std::string element =
      read.space == Space::local
          ? std::format("byte {} of a local array", format_integer(read.location.byte))
          : format_location(launch, read.location);
  std::string headline =
      std::format("{} {} {}, which nothing has written",
                  format_thread(launch, read.access, launch.grid.get_count() > 1),
                  get_access_verb(read.access.kind), element);
  headline[0] = 'T';
  const char* cause =
      read.space == Space::shared
          ? "Shared memory starts with whatever was there before. Set every element that is read, "
            "to 0 for example, and then call __syncthreads()."
      : read.space == Space::local
          ? "A local array starts with whatever was there before. Initialise it, as with = {}."
          : "cudaMalloc does not clear memory. Set it with cudaMemset or cudaMemcpy first, whose "
            "sizes are in bytes.";
  return {.kind = FindingKind::uninitialised,
          .severity = Severity::fault,
          .line = read.access.line,
          .headline = std::move(headline),
          .cause = cause,
          .array = read.location.array};
}

}  // namespace wg
