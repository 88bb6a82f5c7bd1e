#include "align/cpu/encode.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "align/cpu/encode.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace biokern::align::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <class D>
HWY_INLINE hn::Vec<D> translate(D d, hn::Vec<D> text, const Code* table) {
  const auto upper = hn::And(text, hn::Set(d, 0xDF));
  const auto is_letter = hn::Lt(hn::Sub(upper, hn::Set(d, 'A')), hn::Set(d, 26));
  const auto slot = hn::IfThenElseZero(is_letter, text);
  const auto low = hn::And(slot, hn::Set(d, 15));
  const auto code =
      hn::IfThenElse(hn::TestBit(slot, hn::Set(d, 16)), hn::TableLookupBytes(hn::LoadDup128(d, table + 16), low),
                     hn::TableLookupBytes(hn::LoadDup128(d, table), low));
  return hn::IfThenElse(hn::Or(is_letter, hn::Eq(text, hn::Set(d, '*'))), code, hn::Set(d, kNoCode));
}

/// Encodes at least one vector's worth; the last vector overlaps the one before.
template <class D>
HWY_INLINE Code translate_all(D d, const Code* text, std::size_t size, const Code* table, Code* codes) {
  constexpr std::size_t kLanes = hn::MaxLanes(D());
  auto largest = hn::Zero(d);
  for (std::size_t i = 0; i < size; i += kLanes) {
    const std::size_t at = std::min(i, size - kLanes);
    const auto part = translate(d, hn::LoadU(d, text + at), table);
    hn::StoreU(part, d, codes + at);
    largest = hn::Max(largest, part);
  }
  if (hn::AllTrue(d, hn::Lt(largest, hn::Set(d, kBases)))) return kBases - 1;
  std::array<Code, kLanes> lanes{};
  hn::StoreU(largest, d, lanes.data());
  Code result = 0;
  for (const Code lane : lanes) result = std::max(result, lane);
  return result;
}

Code encode(std::string_view text, const Code* table, Code* codes) {
  constexpr std::size_t kBlock = 16;
  const hn::ScalableTag<Code> wide;
  const hn::FixedTag<Code, kBlock> narrow;
  const auto* bytes = reinterpret_cast<const Code*>(text.data());
  if (text.empty()) return 0;
  hn::StoreU(hn::Zero(narrow), narrow, codes + (text.size() - 1) / kBlock * kBlock);
  if (text.size() >= hn::Lanes(wide)) return translate_all(wide, bytes, text.size(), table, codes);
  if (text.size() >= kBlock) return translate_all(narrow, bytes, text.size(), table, codes);
  std::array<Code, kBlock> padded{};
  padded.fill(bytes[0]);
  std::copy_n(bytes, text.size(), padded.begin());
  const Code largest = translate_all(narrow, padded.data(), kBlock, table, padded.data());
  std::copy_n(padded.begin(), text.size(), codes);
  return largest;
}

Code pack(std::string_view text, const Code* table, Code* packed) {
  constexpr std::size_t kPart = 1024;
  HWY_ALIGN std::uint64_t words[kPart / 8];
  Code largest = 0;
  for (std::size_t first = 0; first < text.size(); first += kPart) {
    const std::string_view part = text.substr(first, kPart);
    largest = std::max(largest, encode(part, table, reinterpret_cast<Code*>(words)));
    for (std::size_t i = 0; i < (part.size() + 15) / 16; ++i) {
      const std::uint64_t both = words[2 * i] | words[2 * i + 1] << 4;
      std::memcpy(packed + first / 2 + 8 * i, &both, sizeof both);
    }
  }
  return largest;
}

}  // namespace biokern::align::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace biokern::align::cpu {

HWY_EXPORT(encode);
HWY_EXPORT(pack);

Code encode_letters(std::string_view text, const Code* table, Code* codes) {
  return HWY_DYNAMIC_DISPATCH(encode)(text, table, codes);
}

Code pack_letters(std::string_view text, const Code* table, Code* packed) {
  return HWY_DYNAMIC_DISPATCH(pack)(text, table, packed);
}

}  // namespace biokern::align::cpu
#endif
