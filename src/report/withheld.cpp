#include "report/withheld.hpp"

#include <utility>

#include "report/page.hpp"

namespace biokern::report {

Picture withheld_picture() {
  Picture picture({520, 100}, kInk);
  draw_text(picture, {260, 24}, "No picture: the scan has the patient's details burned in.", kWhite, 18, 0.5);
  draw_text(picture, {260, 54}, "To include it, run again with --identifiable.", kWhite, 18, 0.5);
  return picture;
}

std::string without_pictures(std::string_view html) {
  constexpr std::string_view kEnd = "</figure>";
  std::string rest;
  bool is_first = true;
  // A page holds each of its pictures in a figure, and escapes the < of any text.
  for (std::size_t start = 0; (start = html.find("<figure")) != std::string_view::npos;) {
    const std::string_view figure = html.substr(start, html.find(kEnd, start) + kEnd.size() - start);
    rest += html.substr(0, start);
    if (figure.find("data:image") == std::string_view::npos) {
      rest += figure;
    } else if (std::exchange(is_first, false)) {
      rest += "<figure><img alt='No picture' src='" + data_url(withheld_picture()) + "'></figure>";
    }
    html.remove_prefix(start + figure.size());
  }
  return rest.append(html);
}

}  // namespace biokern::report
