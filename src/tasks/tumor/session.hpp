// One lesion under correction, with the reading, checks and warnings of `tumor`.
#pragma once

#include "io/json.hpp"
#include "tasks/tumor/prompting.hpp"

namespace biokern::tasks {

/// `compute` makes the first cut and lets go of the image. Its context must outlive the session.
class TumorSession : public Prompting {
 public:
  TumorSession() : Prompting({"tumor session"}) {}

  void compute(Run& run) override;

  /// As `tumor::Session`'s.
  void correct(const tumor::Stroke& stroke);
  void undo();

  /// The mask on the whole grid.
  [[nodiscard]] Image<std::uint8_t> mask(Context& context, Memory memory) const;
  [[nodiscard]] io::Json summary() const;

  /// Without a mask on the whole grid. These two and `prompt` follow each change.
  tumor::Result result;
  Table lesions;

 private:
  void refresh();

  std::optional<tumor::Session> session_;
};

}  // namespace biokern::tasks
