#include <atomic>

#include "core/dispatch.hpp"
#include "core/parallel.hpp"
#include "support/backends.hpp"

namespace biokern {
namespace {

TEST(Context, ParallelForCoversEachIndexOnce) {
  test::on_every_cpu_variant([](Context& context) {
    std::vector<int> visits(1001);
    parallel_for(context, 1001, 7, [&](Range part) {
      for (Index i = part.begin; i < part.end; ++i) ++visits[i];
    });
    EXPECT_THAT(visits, testing::Each(1));
  });
}

TEST(Context, ParallelTasksReportTheFirstFailure) {
  Context context({Backend::cpu}, 3);
  const auto run = [&] {
    parallel_tasks(context, 100, [](Index task, int /*worker*/) {
      if (task >= 40) throw InvalidInput("task " + std::to_string(task));
    });
  };
  EXPECT_THAT(run, test::refuses("task 40"));
}

TEST(Context, CancellingStopsOneComputation) {
  Context context({Backend::cpu});
  context.cancel();
  EXPECT_THROW(context.progress("stage", 0), Cancelled);
  EXPECT_NO_THROW(context.progress("stage", 0));
}

TEST(Context, PooledMemoryIsReusedAndOutlivesTheContext) {
  Image<float> kept;
  {
    Context context({Backend::cpu});
    const float* first = Image<float>(context, {100, 100}).data();
    kept = Image<float>(context, {100, 100});
    EXPECT_EQ(kept.data(), first);
  }
  kept(99, 99) = 1;
  EXPECT_EQ(kept[9999], 1);
}

TEST(Context, SmallWorkStaysOnTheCpu) {
  Context context;
  EXPECT_EQ(choose_backend(context, {.cpu_seconds = 0.01}), Backend::cpu);
}

TEST(Context, AMissingGpuIsAnError) { EXPECT_THROW(Context({Backend::cuda, 999}), InvalidInput); }

}  // namespace
}  // namespace biokern
