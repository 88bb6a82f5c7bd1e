#include "io/tumor/series.hpp"

#include <chrono>
#include <cmath>

#include "io/dicom/stack.hpp"
#include "io/formats.hpp"

namespace biokern::io {
namespace {

using dicom::Fields;
using dicom::Tag;

constexpr Tag kSeriesDate{0x00080021};
constexpr Tag kAcquisitionDate{0x00080022};
constexpr Tag kSeriesTime{0x00080031};
constexpr Tag kAcquisitionTime{0x00080032};
constexpr Tag kWeight{0x00101030};
constexpr Tag kInjectionTime{0x00181072};
constexpr Tag kTotalDose{0x00181074};
constexpr Tag kHalfLife{0x00181075};
constexpr Tag kInjectionMoment{0x00181078};
constexpr Tag kCorrections{0x00280051};
constexpr Tag kTracer{0x00540016};
constexpr Tag kUnits{0x00541001};
constexpr Tag kSuvType{0x00541006};
constexpr Tag kDecayCorrection{0x00541102};

constexpr double kDay = 86400;

/// From HHMMSS.FFF, of which the seconds may be missing.
std::optional<double> seconds_of(std::string_view time) {
  if (time.size() < 4) return {};
  const auto hours = to_integer(time.substr(0, 2));
  const auto minutes = to_integer(time.substr(2, 2));
  const auto seconds = time.size() > 4 ? to_number(time.substr(4)) : 0.0;
  if (!hours || !minutes || !seconds) return {};
  return static_cast<double>(3600 * *hours + 60 * *minutes) + *seconds;
}

/// From YYYYMMDD, in seconds from 1970.
std::optional<double> midnight_of(std::string_view date) {
  using namespace std::chrono;
  const auto digits = static_cast<int>(date.size() == 8 ? to_integer(date).value_or(0) : 0);
  const year_month_day named{year(digits / 10000), month(digits / 100 % 100), day(digits % 100)};
  return named.ok() ? std::optional(kDay * static_cast<double>(sys_days(named).time_since_epoch().count()))
                    : std::nullopt;
}

/// The time to which the pixels are corrected. Workstations renew the series' own time when they save it again, so an
/// earlier acquisition overrules it.
std::optional<double> scan_start(std::span<const SeriesFile> series, const Fields& first) {
  const auto moment = [](const Fields& top, Tag date, Tag time) {
    const auto seconds = seconds_of(top.text(time));
    return seconds ? *seconds + midnight_of(top.text(date)).value_or(midnight_of(top.text(kSeriesDate)).value_or(0))
                   : HUGE_VAL;
  };
  double start = moment(first, kSeriesDate, kSeriesTime);
  for (const SeriesFile& file : series)
    start = std::min(start, moment(dicom::parse_file(file.path).top, kAcquisitionDate, kAcquisitionTime));
  return std::isfinite(start) ? std::optional(start) : std::nullopt;
}

/// Seconds from the injection to `start`.
std::optional<double> uptake_time(const Fields& tracer, double start, double half_life) {
  std::string_view moment = tracer.text(kInjectionMoment);
  moment = moment.substr(0, moment.find_first_of("+-"));
  const auto day = midnight_of(moment.substr(0, 8));
  const auto time = day && moment.size() > 8 ? seconds_of(moment.substr(8)) : seconds_of(tracer.text(kInjectionTime));
  if (!time) return {};
  // Anonymisers shift some dates and not others, so only a tracer that lasts for days goes by them.
  if (half_life > kDay / 4) return day ? std::optional(start - *day - *time) : std::nullopt;
  return std::fmod(std::fmod(start, kDay) - *time + kDay, kDay);
}

}  // namespace

std::vector<SeriesFile> series_of(const Path& source, std::vector<Path> opened, const ReadOptions& options) {
  std::ranges::sort(opened);
  opened.erase(std::ranges::unique(opened).begin(), opened.end());
  // The reader has given the warnings already.
  Context quiet({Backend::cpu}, 1);
  std::vector<dicom::Instance> instances;
  for (const Path& path : opened) {
    if (is_regular_file(path) && !is_empty(path) && identify(path) == Format::dicom)
      instances.push_back(dicom::read_instance(quiet, path, options));
  }
  if (instances.empty()) return {};
  instances = dicom::choose_series(quiet, source, std::move(instances), options);
  static_cast<void>(dicom::choose_acquisition(source, instances, options));
  std::vector<SeriesFile> series;
  for (const dicom::Instance& instance : instances) {
    SeriesFile& file = series.emplace_back(SeriesFile{instance.header.source});
    for (const dicom::Frame& frame : instance.frames) {
      if (frame.position_mm) file.positions_mm.push_back(*frame.position_mm);
    }
  }
  return series;
}

std::optional<Dose> dose_of(std::span<const SeriesFile> series) {
  if (series.empty()) return {};
  const Fields top = dicom::parse_file(series.front().path).top;
  if (top.text(Tag::modality) != "PT") return {};
  const auto lacks = [](std::string what) { return Dose{{}, std::move(what)}; };
  const std::string_view units = top.text(kUnits);
  const std::string_view type = top.text(kSuvType);
  if (units == "GML") return type.empty() || type == "BW" ? Dose{1} : lacks("its SUV is not by body weight");
  if (units != "BQML") return lacks("its units are neither BQML nor GML");
  if (top.text(kCorrections).find("ATTN") == std::string_view::npos)
    return lacks("it is not corrected for attenuation");
  const Fields tracer = top.first(kTracer);
  const double weight_kg = top.number(kWeight).value_or(0);
  const double dose_bq = tracer.number(kTotalDose).value_or(0);
  if (weight_kg <= 0 || weight_kg > 700) return lacks("it has no weight in kilograms");
  if (dose_bq < 1e4) return lacks("it has no dose in becquerels");
  const double at_injection = 1000 * weight_kg / dose_bq;
  if (top.text(kDecayCorrection) == "ADMIN") return Dose{at_injection};
  if (top.text(kDecayCorrection) != "START") return lacks("it is not corrected for decay");
  const double half_life = tracer.number(kHalfLife).value_or(0);
  const auto start = scan_start(series, top);
  const auto elapsed = start ? uptake_time(tracer, *start, half_life) : std::nullopt;
  if (half_life <= 0 || !elapsed) return lacks("it has no half-life, time of injection or time of the scan");
  if (*elapsed < 0 || *elapsed > 6 * half_life) return lacks("its times of injection and scan do not fit together");
  return Dose{at_injection * std::exp2(*elapsed / half_life)};
}

}  // namespace biokern::io
