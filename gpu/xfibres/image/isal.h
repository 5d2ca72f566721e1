// ISA-L, and what each call of it needs.
#pragma once

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <cstdint>

namespace fascicle::xfibres {

inline std::uint8_t* as_octets(char* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

// ISA-L returns with the upper halves of the vector registers in use. Until they are cleared, this thread's
// scalar maths runs several times slower.
template <typename Result>
Result after_isal(Result result) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx")) asm volatile("vzeroupper");
#endif
  return result;
}

}  // namespace fascicle::xfibres
