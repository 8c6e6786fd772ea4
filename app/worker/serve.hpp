// The server side of a worker connection: `warpglass worker`.
#pragma once

namespace wg {

// Reads requests from standard input and writes replies to standard output. The process exits as
// soon as its input closes, even during a request, so it never outlives its parent.
int serve_worker();

}  // namespace wg
