#include "base/precompiled.hpp"

#ifdef WG_FORMAT_INSTANTIATION
WG_FORMAT_INSTANTIATION;
#endif
