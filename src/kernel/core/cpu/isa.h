// Run-time dispatch of the vector (SIMD) code by instruction set.
//
// Every source file in a folder named vector/ is compiled once for each instruction set, into a
// namespace of that name, which the build defines as MXDGL_ISA. Those units must share no inline
// function with the rest of the library, the standard library's included, or the linker may hand
// their AVX copy to everyone. So their entry points take plain structs.
#pragma once

namespace mxdgl::cpu {

constexpr int kCacheLine = 64;

// From the narrowest to the widest.
enum class Isa { kBaseline, kAvx2, kAvx512 };

// The widest instruction set that the processor has. It also has every narrower one.
Isa WidestIsa();

// WidestIsa(), unless SelectIsa has chosen another.
Isa CurrentIsa();

void SelectIsa(const char* name);
const char* IsaName(Isa isa);

constexpr int VectorBytes(Isa isa) { return 16 << static_cast<int>(isa); }

// An entry point of the vector code. A call goes to the current instruction set's version.
template <class Signature>
struct VectorKernel;

template <class Result, class... Arguments>
struct VectorKernel<Result(Arguments...)> {
  auto On(Isa isa) const { return versions[static_cast<int>(isa)]; }
  Result operator()(Arguments... arguments) const { return On(CurrentIsa())(arguments...); }

  Result (*versions[3])(Arguments...);
};

template <class Signature>
using Function = Signature;

}  // namespace mxdgl::cpu

#ifdef __x86_64__
#define MXDGL_VERSIONS(name) baseline::name, avx2::name, avx512::name
#else
#define MXDGL_VERSIONS(name) baseline::name
#endif

// Declares the function `name` for each instruction set, and `vector::name`, which callers use.
// clang-format off
#define MXDGL_VECTOR_KERNEL(name, ...) \
  namespace baseline { Function<__VA_ARGS__> name; } \
  namespace avx2 { Function<__VA_ARGS__> name; } \
  namespace avx512 { Function<__VA_ARGS__> name; } \
  namespace vector { inline constexpr VectorKernel<__VA_ARGS__> name = {{MXDGL_VERSIONS(name)}}; }
// clang-format on
