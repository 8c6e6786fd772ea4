#include "diagnostics/snapshot_queries.hpp"

#include <algorithm>

#include "analysis/element_names.hpp"
#include "analysis/traffic/stride_analyzer.hpp"

namespace wg {

std::vector<const Request*> get_dependency_chain(const AnalysisSnapshot& snapshot) {
  constexpr std::size_t kMaxChainLength = 3;
  const WarpTrace& warp = snapshot.get_warp();
  std::vector<const Request*> requests;
  for (const Request* current = snapshot.get_request();
       current != nullptr && requests.size() < kMaxChainLength;
       current = warp.find_request(current->parent)) {
    if (current->space != Space::global && !requests.empty()) break;
    requests.insert(requests.begin(), current);
  }
  for (i64 request_index = snapshot.request_id.request;
       !requests.empty() && requests.size() < kMaxChainLength &&
       requests.back()->space == Space::global && requests.back()->faulted == 0;) {
    const auto child = std::ranges::find(warp.requests, request_index, &Request::parent);
    if (child == warp.requests.end() || child->space != Space::global) break;
    requests.push_back(&*child);
    request_index = warp.first + (child - warp.requests.begin());
  }
  return requests;
}

const Request* find_nearest_request(const AnalysisSnapshot& snapshot, int array) {
  if (snapshot.get_request() != nullptr &&
      get_array_index(snapshot.get_launch(), *snapshot.get_request()) == array)
    return snapshot.get_request();
  for (const Request* chain_request : get_dependency_chain(snapshot)) {
    if (get_array_index(snapshot.get_launch(), *chain_request) == array) return chain_request;
  }
  for (i64 distance = 1; distance < std::ssize(snapshot.get_warp().requests); ++distance) {
    for (const i64 request_index :
         {snapshot.request_id.request + distance, snapshot.request_id.request - distance}) {
      const Request* request = snapshot.get_warp().find_request(request_index);
      if (request != nullptr && get_array_index(snapshot.get_launch(), *request) == array)
        return request;
    }
  }
  return nullptr;
}

int find_main_array(const AnalysisSnapshot& snapshot) {
  const auto& arrays = snapshot.get_launch().arrays;
  if (snapshot.headline.kind == FindingKind::unwritten_output && snapshot.headline.array >= 0)
    return snapshot.headline.array;
  int array = snapshot.get_request() != nullptr
                  ? get_array_index(snapshot.get_launch(), *snapshot.get_request())
                  : -1;
  for (int index = 0; array < 0 && index < std::ssize(arrays); ++index) {
    if (!arrays[index].internal) array = index;
  }
  while (array >= 0 && arrays[array].element.is_pointer() &&
         arrays[array].element.fields[0].target > array) {
    array = arrays[array].element.fields[0].target;
  }
  return array;
}

std::vector<const Request*> find_requests_in_all_warps(const AnalysisSnapshot& snapshot,
                                                       const Request& request) {
  const WarpTrace& selected_warp = snapshot.get_warp();
  const i64 request_index = selected_warp.first + (&request - selected_warp.requests.data());
  std::vector<const Request*> requests;
  for (const WarpTrace& warp : snapshot.trace->warps) {
    if (const Request* match = find_matching_request(selected_warp, request_index, warp))
      requests.push_back(match);
  }
  return requests;
}

bool is_pointer_load(const AnalysisSnapshot& snapshot, const Request& request) {
  const ArrayLocation location =
      locate_address(snapshot.get_launch(), request.addresses[request.get_first_lane()]);
  if (location.array < 0) return false;
  const Array& array = snapshot.get_launch().arrays[location.array];
  const Field* field =
      array.element.find_field(get_element_index(array, location.row, location.byte).byte);
  return field != nullptr && field->scalar == Scalar::pointer;
}

Cost get_request_cost(const AnalysisSnapshot& snapshot, const Request& request) {
  return compute_traced_cost(snapshot.prepared->get_program(), request);
}

Wavefronts get_request_wavefronts(const AnalysisSnapshot& snapshot, const Request& request) {
  const Site& site = snapshot.prepared->get_program().sites[request.site];
  return compute_wavefronts(request.addresses, request.mask, site.bytes, site.kind);
}

ArrayGrid get_array_grid(const AnalysisSnapshot& snapshot, int array) {
  return make_array_grid(snapshot.prepared->get_program(), snapshot.get_launch(), *snapshot.trace,
                         array);
}

}  // namespace wg
