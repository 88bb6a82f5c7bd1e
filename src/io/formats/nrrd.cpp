// NRRD, through ITK's NrrdIO.
#include <NrrdIO.h>

#include <cstring>
#include <mutex>

#include "core/text.hpp"
#include "io/compression.hpp"
#include "io/formats.hpp"
#include "io/input_watch.hpp"
#include "io/vector3.hpp"

namespace biokern::io {
namespace {

constexpr std::array kTypes{nrrdTypeUChar, nrrdTypeChar,   nrrdTypeUShort, nrrdTypeShort, nrrdTypeUInt,
                            nrrdTypeInt,   nrrdTypeULLong, nrrdTypeLLong,  nrrdTypeFloat, nrrdTypeDouble};

/// NrrdIO keeps its errors in global state.
std::mutex library_mutex;

using Owned = std::unique_ptr<Nrrd, Nrrd* (*)(Nrrd*)>;
using State = std::unique_ptr<NrrdIoState, NrrdIoState* (*)(NrrdIoState*)>;

/// The innermost of the library's pending complaints.
std::string complaint() {
  const std::unique_ptr<char, void (*)(void*)> text(biffGetDone(NRRD), std::free);
  const std::string_view line = split(trim(text.get()), '\n').back();
  return std::string(trim(line.substr(line.find(':') + 1)));
}

/// Loads the header alone, or the values too.
Owned load(const Path& path, NrrdIoState& state, bool values) {
  Owned nrrd(nrrdNew(), nrrdNuke);
  state.skipData = values ? 0 : 1;
  if (nrrdLoad(nrrd.get(), path.c_str(), &state) == 0) return nrrd;
  const std::string reason = complaint();
  if (state.encoding == nrrdEncodingBzip2) refuse_file(path, "bzip2 encoding is not supported; save it as gzip or raw");
  if (reason.find("couldn't open") != std::string::npos) {
    refuse_file(path, "its data file is missing ({}); put it there", reason);
  }
  refuse_file(path, "the data ends early or is damaged ({}); copy or export it again", reason);
}

/// The library opens detached data itself. Numbered data files are covered by their folder.
void note_data_files(const Path& path, const NrrdIoState& state) {
  const Path folder = path.parent_path();
  if (state.dataFNFormat) note_input((folder / state.dataFNFormat).parent_path() / ".");
  for (unsigned i = 0; i < state.dataFNArr->len; ++i) note_input(folder / state.dataFN[i]);
}

double to_millimetres(const char* unit) {
  const std::string name = unit ? lower_case(unit) : "";
  return name == "m"                                 ? 1e3
         : name == "cm"                              ? 10
         : name == "um" || name.starts_with("micro") ? 1e-3
         : name == "nm"                              ? 1e-6
                                                     : 1;
}

Geometry geometry_of(const Nrrd& nrrd, unsigned first_axis) {
  const bool right = nrrd.space == nrrdSpaceRightAnteriorSuperior;
  const bool anterior = right || nrrd.space == nrrdSpaceLeftAnteriorSuperior;
  const auto in_patient = [&](const double* values) {
    return to_millimetres(nrrd.spaceUnits[0]) * Vector3{right ? -values[0] : values[0],
                                                        anterior ? -values[1] : values[1],
                                                        nrrd.spaceDim > 2 ? values[2] : 0};
  };
  Geometry geometry;
  for (int axis = 0; axis < 3 && first_axis + axis < nrrd.dim; ++axis) {
    const NrrdAxisInfo& info = nrrd.axis[first_axis + axis];
    if (nrrd.spaceDim >= 2) {
      set_step(geometry, axis, in_patient(info.spaceDirection));
    } else if (std::abs(info.spacing) > 0) {
      spacing_along(geometry.spacing_mm, axis) = std::abs(info.spacing) * to_millimetres(info.units);
    }
  }
  if (geometry.placement && std::isfinite(nrrd.spaceOrigin[0]))
    geometry.placement->origin_mm = in_patient(nrrd.spaceOrigin);
  return geometry;
}

Header header_of(const Path& path, const Nrrd& nrrd) {
  const auto* type = std::ranges::find(kTypes, nrrd.type);
  if (type == kTypes.end()) refuse_file(path, "its type is not numeric; save it as integers or floats");
  const NrrdAxisInfo& fastest = nrrd.axis[0];
  const bool components = nrrd.dim > 1 && fastest.kind != nrrdKindUnknown && nrrdKindIsDomain(fastest.kind) == 0;
  if (components && fastest.size != 3 && fastest.size != 1) {
    refuse_file(path, "has {} components a pixel, such as overlapping segments; export one of them", fastest.size);
  }
  Header header{.source = path,
                .format = "NRRD",
                .scalar = static_cast<Scalar>(type - kTypes.begin()),
                .channels = components ? static_cast<int>(fastest.size) : 1,
                .geometry = geometry_of(nrrd, components ? 1 : 0)};
  for (unsigned axis = nrrd.dim; axis > (components ? 1 : 0); --axis) {
    header.shape.push_back(static_cast<Index>(nrrd.axis[axis - 1].size));
  }
  return header;
}

void set_geometry(Nrrd& nrrd, const Array& array) {
  const int first = array.channels == 3 ? 1 : 0;
  if (first == 1) nrrd.axis[0].kind = nrrdKindRGBColor;
  const auto& placement = array.geometry.placement;
  if (placement) {
    nrrdSpaceSet(&nrrd, nrrdSpaceLeftPosteriorSuperior);
    std::ranges::copy(placement->origin_mm, nrrd.spaceOrigin);
  }
  Spacing spacing = array.geometry.spacing_mm;
  for (int axis = 0; axis < std::min<int>(3, static_cast<int>(array.shape.size())); ++axis) {
    NrrdAxisInfo& info = nrrd.axis[first + axis];
    info.kind = nrrdKindDomain;
    if (placement) {
      std::ranges::copy(step_along(array.geometry, axis), info.spaceDirection);
    } else if (spacing_along(spacing, axis)) {
      info.spacing = *spacing_along(spacing, axis);
    }
  }
}

std::string header_text(const Path& path, const Array& array) {
  const std::scoped_lock lock(library_mutex);
  const std::vector<Index> shape = full_shape(array);
  const std::vector<std::size_t> sizes(shape.rbegin(), shape.rend());
  const Owned nrrd(nrrdNew(), nrrdNix);
  const State state(nrrdIoStateNew(), nrrdIoStateNix);
  state->encoding = nrrdEncodingGzip;
  state->skipData = 1;
  state->skipFormatURL = 1;
  if (nrrdWrap_nva(nrrd.get(), array.storage.get(), kTypes.at(static_cast<std::size_t>(array.scalar)), sizes.size(),
                   sizes.data()) != 0) {
    refuse_file(path.filename(), "NRRD cannot hold this array ({}); use .npy", complaint());
  }
  set_geometry(*nrrd, array);
  char* text = nullptr;
  if (nrrdStringWrite(&text, nrrd.get(), state.get()) != 0) fail("cannot write {}: {}", path.string(), complaint());
  return std::unique_ptr<char, void (*)(void*)>(text, std::free).get();
}

}  // namespace

Decoder open_nrrd(Context& /*context*/, const Path& path, const ReadOptions& options) {
  const std::scoped_lock lock(library_mutex);
  const State state(nrrdIoStateNew(), nrrdIoStateNix);
  const Header header = header_of(path, *load(path, *state, false));
  note_data_files(path, *state);
  check_size(header, options);
  if (extension_of(path) == ".nrrd") require_inflatable(path, header.bytes());
  const std::shared_ptr<Nrrd> nrrd = load(path, *State(nrrdIoStateNew(), nrrdIoStateNix), true);
  return decoded({header, {nrrd, static_cast<std::byte*>(nrrd->data)}});
}

void write_nrrd(Context& context, const Path& path, const Array& array) {
  const std::string header = header_text(path, array);
  OutputFile file(path);
  file.write(header + '\n');
  write_gzip(context, file, array.bytes(), in_memory(array.storage.get()));
  file.close();
}

}  // namespace biokern::io
