// Ending a process that cannot unwind, without leaving a partial output.
#pragma once

namespace biokern::io {

/// Removes every staging folder of this process, after any move into place has ended. No other can then begin, so the
/// caller must end the process.
void abandon_outputs();

}  // namespace biokern::io
