#include "cli/demo.hpp"

#include <map>

#include "cli/command.hpp"
#include "cli/run.hpp"

namespace biokern::cli {
namespace {

struct Section {
  std::string title;
  Demonstration (*demonstrate)(Context&);
};

std::map<int, Section>& sections() {
  static std::map<int, Section> all;
  return all;
}

/// Puts `picture`, with its title below, in column `column` of the summary strip.
void add_tile(report::Picture& strip, Index column, const std::string& title, const report::Picture& picture) {
  const Index pitch = strip.shape().x / static_cast<Index>(sections().size());
  const Index side = pitch - 12;
  const report::Picture tile = report::fit(picture, side, side);
  report::paste(strip, tile, column * pitch + (pitch - tile.shape().x) / 2, (pitch - tile.shape().y) / 2);
  report::draw_text(strip,
                    {(static_cast<double>(column) + 0.5) * static_cast<double>(pitch), static_cast<double>(pitch)},
                    title, report::kInk, 22, 0.5);
}

class Demo : public Command {
 public:
  OptionList flags() override { return describe(output_, false); }
  bool fits_batch() override { return false; }

  void run(Context& context) override {
    Run run(context, "demo", output_);
    run.report("biokern on simulated data", [&](report::Page& page) {
      constexpr Index kPitch = 320;
      report::Picture strip({kPitch * static_cast<Index>(sections().size()), kPitch + 34}, report::kWhite);
      Index column = 0;
      for (const auto& [position, section] : sections()) {
        const Demonstration shown = section.demonstrate(context);
        page.heading(section.title);
        page.paragraph(shown.description);
        page.pictures({{shown.truth, "Truth"}, {shown.result, "Result"}});
        page.facts(shown.agreement);
        for (const auto& [name, value] : shown.agreement) run.summary()[section.title][name] = value;
        add_tile(strip, column++, section.title, shown.result);
      }
      return strip;
    });
    run.finish();
    fmt::print(stderr, "Open {}\n", (output_.folder / "report.html").string());
  }

 private:
  Output output_;
};

const Registered<Demo> registered({"demo", "Run every method on phantoms, and show the results beside the truth",
                                   "biokern demo -o demo"});

}  // namespace

DemoSection::DemoSection(int position, std::string title, Demonstration (*demonstrate)(Context&)) {
  sections()[position] = {std::move(title), demonstrate};
}

}  // namespace biokern::cli
