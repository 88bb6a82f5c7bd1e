#include "tasks/tumor/session.hpp"

#include "tasks/run.hpp"
#include "tasks/tumor/lesions.hpp"

namespace biokern::tasks {

void TumorSession::compute(Run& run) {
  gather(run.context, stored);
  if (prompt.lesions.size() != 1) refuse("a session corrects one lesion, but {} were given", prompt.lesions.size());
  session_.emplace(run.context, placed_scan(), prompt.lesions.front(), prompt.options);
  refresh();
  tumor::warn_of_stray_seeds(run.context, prompt.lesions);
  warn_unless_calibrated(run.context, result.lesions, prompt.spacing_mm);
  options = result.settings;
  scan = {std::move(scan.header)};
  image = {image.path};
  channels.clear();
  channel_arrays.clear();
  marks.seeds = {marks.seeds.path};
}

void TumorSession::correct(const tumor::Stroke& stroke) {
  session_->correct(stroke);
  refresh();
}

void TumorSession::undo() {
  session_->undo();
  refresh();
}

void TumorSession::refresh() {
  const tumor::Lesion& lesion = session_->lesion();
  result = {.settings = lesion.settings};
  result.lesions.push_back(lesion.copy());
  lesions = to_table(result);
  prompt.lesions = {session_->prompt()};
}

Image<std::uint8_t> TumorSession::mask(Context& context, Memory memory) const {
  return tumor::mask_of(context, {&session_->lesion(), 1}, prompt.shape, memory);
}

io::Json TumorSession::summary() const { return {{"lesions", summary_of(result.lesions, lesions)}}; }

}  // namespace biokern::tasks
