// Stands in for the C library's header, whose `assert` a GPU cannot call. Like that one, it looks at
// NDEBUG each time that it is included.

#undef assert
#if defined(NDEBUG)
#define assert(...) void(0)
#else
#define assert(...) ((__VA_ARGS__) ? void(0) : kernel_registry::fail_assertion())
#endif
