// How far a lesion's outline can be trusted, and what the user is told.
#pragma once

#include "tumor/evidence.hpp"

namespace biokern::tumor {

/// A user who has seeded a lesion is believed more readily, and one who `insists` with a correction always is.
[[nodiscard]] Verdict judge(const Evidence& evidence, bool is_ambiguous, bool is_seeded, bool insists);

/// Whether the mask lies against much of one side's rim; with `evidence`, only where that favours tumour on the rim.
[[nodiscard]] bool touches_rim(const Image<std::uint8_t>& mask, const Evidence* evidence);

/// `seeds` counts the object seeds.
void warn_of(Context& context, const Lesion& lesion, Index seeds, bool was_boxed);

}  // namespace biokern::tumor
