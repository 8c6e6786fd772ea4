// As in C, each inclusion defines assert again by whether NDEBUG is defined at that point.
#undef assert
#ifdef NDEBUG
#define assert(...) WARPGLASS_ASSERT_OFF(__VA_ARGS__)
#else
#define assert(...) WARPGLASS_ASSERT_ON(#__VA_ARGS__, __VA_ARGS__)
#endif
