// The limit for any kernel that fetches a whole source row for each edge: those fetches alone.
// There is no arithmetic, no output and no check, and the ids are already 32 bits wide.
#include <cstdint>

// `rows` must be readable for 32 entries past its end.
extern "C" uint32_t gather(const uint32_t* data, int64_t width, const uint32_t* rows,
                           int64_t count) {
  constexpr int64_t kAhead = 32, kPerLine = 16;
  uint32_t checksum = 0;
#pragma omp parallel for schedule(dynamic, 16384) reduction(^ : checksum)
  for (int64_t edge = 0; edge < count; ++edge) {
    const uint32_t *row = data + rows[edge] * width, *ahead = data + rows[edge + kAhead] * width;
#pragma GCC unroll 4
    for (int64_t i = 0; i < width; i += kPerLine) {
      __builtin_prefetch(ahead + i);
      checksum ^= row[i];
    }
  }
  return checksum;
}
