#include "tasks/demo/demo.hpp"

#include "tasks/run.hpp"

namespace biokern::tasks {
namespace {

constexpr Index kPitch = 320;

/// Puts the section's result, with its title below, in column `column` of the summary strip.
void add_tile(report::Picture& strip, Index column, const Demonstration& section) {
  const report::Picture tile = report::fit(section.result, kPitch - 12, kPitch - 12);
  report::paste(strip, tile, column * kPitch + (kPitch - tile.shape().x) / 2, (kPitch - tile.shape().y) / 2);
  report::draw_text(strip, {(static_cast<double>(column) + 0.5) * kPitch, kPitch}, section.title, report::kInk, 22,
                    0.5);
}

}  // namespace

void Demo::compute(Run& run) {
  sections_.clear();
  for (const auto demonstrate : {demonstrate_gel, demonstrate_tumor, demonstrate_lumen, demonstrate_strain,
                                 demonstrate_alignment, demonstrate_cgra}) {
    const Demonstration& section = sections_.emplace_back(demonstrate(run.context));
    for (const auto& [name, value] : section.agreement) run.summary[section.title][name] = value;
  }
}

void Demo::save(Run& run) {
  run.report("biokern on simulated data", [&](report::Page& page) {
    report::Picture strip({kPitch * std::ssize(sections_), kPitch + 34}, report::kWhite);
    Index column = 0;
    for (const Demonstration& section : sections_) {
      page.heading(section.title);
      page.paragraph(section.description);
      page.pictures({{section.truth, section.captions[0]}, {section.result, section.captions[1]}});
      page.facts(section.agreement);
      add_tile(strip, column++, section);
    }
    return strip;
  });
}

}  // namespace biokern::tasks
