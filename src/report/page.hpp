// A self-contained HTML page. All text given to it stays text.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "report/picture.hpp"

namespace biokern::report {

/// Names with their values.
using Facts = std::vector<std::pair<std::string, std::string>>;

struct Figure {
  ImageView<const Rgb> picture;
  std::string caption;
};

/// A closed line in a picture's pixels.
struct Outline {
  std::vector<Point> corners;
  Rgb colour;
};

/// One frame of a slider.
struct Slide {
  /// From `data_url`.
  std::string picture;
  std::string caption;
  /// The browser draws these, so the picture may be grey.
  std::vector<Outline> outlines;
};

struct Series {
  std::string name;
  /// A NaN breaks the line.
  std::vector<Point> points;
  Rgb colour = kBlue;
  /// A line through the points, or else a dot on each.
  bool joined = true;
};

struct Chart {
  std::string x_title;
  std::string y_title;
  std::vector<Series> series;
};

/// The picture as a JPEG that a page can hold.
[[nodiscard]] std::string data_url(const Picture& picture, int quality = 90);
[[nodiscard]] std::string data_url(const Image<std::uint8_t>& grey, int quality);

class Page {
 public:
  explicit Page(std::string title) : title_(std::move(title)) {}

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  /// In small print.
  void note(std::string_view text);
  void warning(std::string_view text);
  /// Headline figures, side by side.
  void facts(const Facts& facts);
  /// A list that starts folded.
  void details(std::string_view title, const Facts& facts);
  /// Pictures side by side.
  void pictures(const std::vector<Figure>& figures);
  /// One picture at a time, chosen with a slider that starts at `first`. With a `side`, the pictures are squares
  /// that are shown at that size, and outlines are measured in it.
  void slider(const std::vector<Slide>& slides, std::size_t first = 0, std::optional<Index> side = {});
  /// The first `most_rows` rows, in a box that scrolls.
  void table(const Table& table, std::size_t most_rows = 1000);
  /// All rows, with the first cell of each linked to its file in `paths`, which are relative to the page or empty.
  void index(const Table& table, const std::vector<std::string>& paths);
  void chart(const Chart& chart);

  [[nodiscard]] std::string html() const;

 private:
  void element(std::string_view tag, std::string_view css_class, std::string_view text);

  std::string title_;
  std::string body_;
  bool has_chart_ = false;
};

}  // namespace biokern::report
