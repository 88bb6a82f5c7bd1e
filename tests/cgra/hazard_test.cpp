#include "cgra/support.hpp"

namespace biokern::cgra {
namespace {

TEST(Hazards, UnorderedAccessesNameBothNodesAndTheAddress) {
  const std::string rest = " loops=15:1\ny = add x 1\no = store y base=1 loops=15:1";
  EXPECT_THAT(refusal("x = load" + rest), HasSubstr("'o' writes address 1, which 'x' reads"));
  EXPECT_THAT(refusal("x = load after=o ahead=2" + rest), HasSubstr("address 1,"));
  EXPECT_EQ(run("x = load after=o ahead=1" + rest).memory[15], 15);
  EXPECT_THAT(refusal("a = store 1 base=5\nb = store 2 base=5"), HasSubstr("address 5"));
  EXPECT_EQ(run("a = store 1 base=5\nb = store 2 base=5 after=a").memory[5], 2);
}

TEST(Hazards, ARaceIsFoundEvenIfTheRunWonIt) {
  // The store is 30 words ahead of the load.
  EXPECT_THAT(refusal("a = store 1 base=30\nx = load loops=31:1\nb = store x base=32 loops=31:1"),
              HasSubstr("address 30"));
}

TEST(Hazards, ValuesOrderAccessesToo) {
  EXPECT_EQ(refusal("x = load loops=8:1\ny = add x 1\no = store y loops=8:1"), "accepted");
  // A histogram needs each count written before the next is read.
  const std::string rest = "\ni = load base=8 loops=8:1\nm = add n 1\no = scatter i m size=8";
  EXPECT_THAT(refusal("n = gather i size=8" + rest), HasSubstr("address 0"));
  EXPECT_EQ(run("n = gather i size=8 after=o ahead=1" + rest).memory[0], 8);
}

TEST(Hazards, WorkLeftOverIsNamed) {
  EXPECT_THAT(refusal("x = load loops=32:1\no = store x base=32 loops=4:1"),
              HasSubstr("'x' has passed on only 8 of its 32"));
  EXPECT_THAT(refusal("x = load loops=5:1\no = store x base=32 loops=4:1"),
              HasSubstr("'o' leaves 1 token from 'x' unused, after its 4 accesses up to address 35"));
  EXPECT_THAT(refusal("k = counter loops=9:1\nj = counter loops=8:1\no = scatter k j"), HasSubstr("from 'k' unused"));
  // A delay leaves as many tokens as it started with.
  EXPECT_EQ(refusal("x = load loops=4:1\na = pass x[0]\nb = add x a[0,0]\no = store b base=32 loops=4:1"), "accepted");
}

TEST(Hazards, ALoadThatLooksIndexedIsRefused) {
  const std::string lines = "i = load loops=4:1\nv = load i base=8 loops=4:1\no = store v base=16 loops=4:1";
  EXPECT_THAT(refusal(lines), HasSubstr("write 'gather NODE'"));
  EXPECT_THAT(refusal("biokern.cgra.graph/1\n" + lines), HasSubstr("Write 'gather i'"));
}

TEST(Hazards, CanBeAllowedWithAWarning) {
  Context context;
  (void)simulate(context, graph_of("a = store 1\nb = store 2"), {0}, {}, {.allow_hazards = true});
  ASSERT_EQ(context.warnings().size(), 1);
  EXPECT_EQ(context.warnings()[0].code, "unordered_accesses");
}

}  // namespace
}  // namespace biokern::cgra
