#include "profiling/live/comparison_bars.hpp"

#include <algorithm>

namespace wg {

std::vector<ComparisonBar> make_comparison_bars(const CatalogueSelection& current) {
  std::vector<CatalogueSelection> variants = list_related_selections(current);
  if (!std::ranges::contains(variants, current)) variants.insert(variants.begin(), current);
  std::vector<ComparisonBar> bars;
  bars.reserve(variants.size());
  for (const CatalogueSelection& selection : variants)
    bars.push_back({.title = format_selection_title(selection),
                    .selection = selection,
                    .is_current = selection == current});
  return bars;
}

// The classics of one family solve the same problem, however many bytes each touches.
bool should_compare_per_byte(const CatalogueSelection& selection,
                             std::span<const ComparisonBar> bars) {
  std::vector<GpuTiming> times;
  for (const ComparisonBar& bar : bars) times.append_range(bar.time);
  return selection.classic.empty() && has_unequal_work(times);
}

}  // namespace wg
