// How far a lesion's outline can be trusted, and what the user is told.
#pragma once

#include "tumor/evidence.hpp"

namespace biokern::tumor {

/// A user who has seeded a lesion is believed more readily, and one who `insists` with a correction always is.
[[nodiscard]] Verdict judge(const Evidence& evidence, bool is_ambiguous, bool is_seeded, bool insists);

struct Contact {
  bool with_rim = false;
  bool with_scans_edge = false;
};

/// Whether the mask lies against much of one side; with `evidence`, only where that favours tumour there. `rim` reaches
/// beyond the mask where the scan ends.
[[nodiscard]] Contact contact_of(const Image<std::uint8_t>& mask, const Box& rim, const Evidence* evidence);

/// `seeds` counts the object seeds.
void warn_of(Context& context, const Lesion& lesion, Index seeds, bool was_boxed, Contact contact);

}  // namespace biokern::tumor
