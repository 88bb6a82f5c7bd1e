#include "core/fail.hpp"
#include "strain/backends.hpp"

namespace biokern::strain {

Result track(Context& context, ImageView<const float> pre, ImageView<const float> post, const Options& options) {
  if (pre.shape != post.shape) {
    refuse("pre has {} samples and {} lines but post has {} and {}; both must have the same shape", pre.shape.y,
           pre.shape.x, post.shape.y, post.shape.x);
  }
  const Plan plan(pre.shape, pre.spacing_mm, options);
  const Memory input = post.memory == Memory::device ? post.memory : pre.memory;
  return with_tracker(context, plan, plan.work(input), [&](const std::unique_ptr<Tracker>& tracker) {
    tracker->load(0, pre, "pre");
    tracker->load(1, post, "post");
    Result result = blank_result(plan);
    summarise_and_warn(context, tracker->run(0), result);
    return result;
  });
}

}  // namespace biokern::strain
