// Declarations under an #if that our preprocessor evaluates as false, though NVRTC may not.
#pragma once

#include "compiler/source/declarations.hpp"

namespace wg {

// The complete function definitions among the `skipped` tokens of inlined headers that lie outside
// all of the `active` declarations. Both lists are in the order of the text.
std::vector<Declaration> find_skipped_header_functions(Tokens skipped,
                                                       const std::vector<Declaration>& active);

}  // namespace wg
