// As it loads, Highway 1.0's shared library times the clock for 5 ms, a third of this program's start. Only its
// micro-benchmarks use the result, so the program answers in its place.
#include <cstdint>

namespace hwy::platform {

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage): the name is Highway's.
[[gnu::weak]] std::uint64_t TimerResolution() { return 1; }

}  // namespace hwy::platform
