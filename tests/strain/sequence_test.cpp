#include <atomic>
#include <cstdlib>
#include <new>

#include "strain/phantoms.hpp"

namespace {
std::atomic<int> allocations = 0;
}

// Replaced for the whole test program, to count its allocations; the context's pool calls it for each block too.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* memory = std::malloc(bytes)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

namespace biokern::strain {
namespace {

TEST(StrainStream, AccumulatesAlongTheMovingTissueWithoutAllocating) {
  Context context({Backend::cpu}, 1);
  const Phantom phantom({.samples = 1000, .lines = 112, .frames = 6, .compression = 0.015, .radius_mm = 4});
  Stream stream(context, phantom.frame(0).shape);
  EXPECT_FALSE(stream.push(phantom.frame(0)));
  const int at_start = allocations;
  EXPECT_TRUE(stream.push(phantom.frame(1)));
  EXPECT_GT(allocations, at_start);
  EXPECT_TRUE(test::same_pixels(stream.pair().axial, phantom.track(context).axial));
  const int before = allocations;
  for (Index i = 2; i < 6; ++i) stream.push(phantom.frame(i));
  EXPECT_EQ(allocations, before);
  // Summing at fixed nodes would be off by over two samples at the bottom.
  EXPECT_LT(phantom.error(stream.total(), 5).axial, 0.2);
  EXPECT_GT(stream.total().valid_share, 0.7);
}

TEST(StrainStream, SurvivesARefusedFrame) {
  Context context({Backend::cpu});
  const Phantom phantom = awkward_phantom();
  Stream stream(context, phantom.frame(0).shape);
  stream.push(phantom.frame(0));
  EXPECT_THAT([&] { stream.push(Image<float>(phantom.frame(0).shape)); }, test::refuses("frame 1 is all zeros"));
  EXPECT_THAT([&] { stream.push(Image<float>({9, 9})); }, test::refuses("9x9"));
  stream.push(phantom.frame(1));
  EXPECT_TRUE(agree(stream.total(), phantom.track(context)));
}

TEST(StrainPairs, StrainedPairsRankAboveStillAndUnrelatedOnes) {
  Context context({Backend::cpu});
  const simulate::RfOptions size{.samples = 500, .lines = 64, .radius_mm = 2};
  simulate::RfOptions still = size;
  still.compression = 0;
  still.frames = 4;
  // Frames 0 and 1 differ by noise alone, 2 is compressed, and 3 is other tissue.
  Phantom sequence(still);
  simulate::RfOptions other = size;
  other.seed = 9;
  const Index samples = sequence.frame(0).shape.size();
  std::copy_n(Phantom(size).frame(1).data, samples, sequence.frames.row(0, 2));
  std::copy_n(Phantom(other).frame(1).data, samples, sequence.frames.row(0, 3));
  const auto pairs = rank_pairs(context, sequence.frames, 1);
  ASSERT_EQ(pairs.size(), 3U);
  EXPECT_EQ(pairs[0].pre, 1);
  EXPECT_GT(pairs[0].quality, 0.7);
  EXPECT_LT(pairs[1].quality, 0.2);
  EXPECT_EQ(rank_pairs(context, sequence.frames, 2).size(), 5U);
}

}  // namespace
}  // namespace biokern::strain
