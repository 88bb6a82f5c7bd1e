// HDF5 datasets: plain ones in their declared shape, and those of MAT 7.3 in MATLAB's.
#include <hdf5.h>

#include "biokern/io/write.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "io/layout.hpp"
#include "io/variables.hpp"

namespace biokern::io {
namespace {

/// Any HDF5 identifier; negative after a failure.
class Id {
 public:
  explicit Id(hid_t id) : id_(id) {}
  Id(const Id&) = delete;
  Id& operator=(const Id&) = delete;
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

/// Complex numbers are compounds, whose members are "r" and "i" in h5py's files.
Id memory_type(Scalar scalar, const char* real = "r", const char* imaginary = "i") {
  const std::array<hid_t, 12> types{H5T_NATIVE_UINT8,  H5T_NATIVE_INT8,   H5T_NATIVE_UINT16, H5T_NATIVE_INT16,
                                    H5T_NATIVE_UINT32, H5T_NATIVE_INT32,  H5T_NATIVE_UINT64, H5T_NATIVE_INT64,
                                    H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE, H5T_NATIVE_FLOAT,  H5T_NATIVE_DOUBLE};
  const hid_t part = types.at(static_cast<std::size_t>(scalar));
  if (!is_complex(scalar)) return Id(H5Tcopy(part));
  const hid_t pair = H5Tcreate(H5T_COMPOUND, size_of(scalar));
  H5Tinsert(pair, real, 0, part);
  H5Tinsert(pair, imaginary, size_of(scalar) / 2, part);
  return Id(pair);
}

bool has_members(hid_t type, const char* first, const char* second) {
  return H5Tget_class(type) == H5T_COMPOUND && H5Tget_member_index(type, first) >= 0 &&
         H5Tget_member_index(type, second) >= 0;
}

std::optional<Scalar> scalar_for(hid_t type) {
  const std::size_t size = H5Tget_size(type);
  if (has_members(type, "r", "i") || has_members(type, "real", "imag")) return size <= 8 ? Scalar::c64 : Scalar::c128;
  if (H5Tget_class(type) == H5T_FLOAT) return size <= 4 ? Scalar::f32 : Scalar::f64;
  if (H5Tget_class(type) != H5T_INTEGER && H5Tget_class(type) != H5T_ENUM) return std::nullopt;
  const int width = size == 1 ? 0 : size == 2 ? 1 : size <= 4 ? 2 : 3;
  return static_cast<Scalar>(2 * width + (H5Tget_sign(type) == H5T_SGN_2 ? 1 : 0));
}

/// MATLAB's name for what a dataset holds; empty if it has none.
std::string class_of(hid_t dataset) {
  const Id attribute(H5Aopen(dataset, "MATLAB_class", H5P_DEFAULT));
  const Id type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING || H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute))) != 1) return "";
  if (H5Tis_variable_str(type) > 0) {
    char* text = nullptr;
    H5Aread(attribute, type, static_cast<void*>(&text));
    const std::unique_ptr<void, herr_t (*)(void*)> owner(text, H5free_memory);
    return text ? text : "";
  }
  std::string text(H5Tget_size(type), '\0');
  H5Aread(attribute, type, text.data());
  return std::string(trim(text));
}

struct Contents {
  bool is_matlab = false;
  std::vector<Variable> variables;
  std::vector<hobj_ref_t> references;

  void add(hid_t root, hobj_ref_t reference, const std::string& name, int depth) {
    const Id dataset(H5Rdereference2(root, H5P_DEFAULT, H5R_OBJECT, &reference));
    if (H5Iget_type(dataset) != H5I_DATASET) return;
    std::array<hsize_t, H5S_MAX_RANK> sizes{};
    const Id space(H5Dget_space(dataset));
    const Id type(H5Dget_type(dataset));
    const int rank = std::max(H5Sget_simple_extent_dims(space, sizes.data(), nullptr), 0);
    Variable variable{name, {sizes.begin(), sizes.begin() + rank}, scalar_for(type), "not numeric"};
    if (is_matlab) {
      std::ranges::reverse(variable.shape);
      variable.kind = H5Aexists(dataset, "MATLAB_empty") > 0 ? "empty" : class_of(dataset);
      variable.is_logical = variable.kind == "logical";
      if (variable.kind == "empty" || variable.kind == "char" || H5Aexists(dataset, "MATLAB_object_decode") > 0)
        variable.scalar.reset();
    }
    variables.push_back(variable);
    references.push_back(reference);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    if (!is_matlab || H5Tequal(type, H5T_STD_REF_OBJ) <= 0 || count < 1 || count > kMostElements ||
        depth == kDeepestVariable)
      return;
    std::vector<hobj_ref_t> cells(count);
    if (H5Dread(dataset, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, cells.data()) < 0) return;
    for (Index i = 0; i < count && std::ssize(variables) < 16 * kMostElements; ++i)
      add(root, cells[i], fmt::format("{}{{{}}}", name, i + 1), depth + 1);
  }
};

herr_t add_dataset(hid_t root, const char* link, const H5L_info_t* info, void* user) {
  Contents& contents = *static_cast<Contents*>(user);
  hobj_ref_t reference{};
  // MATLAB keeps the contents of cells in "#refs#".
  if (info->type != H5L_TYPE_HARD || (contents.is_matlab && *link == '#') ||
      H5Rcreate(&reference, root, link, H5R_OBJECT, -1) < 0)
    return 0;
  std::string name = link;
  std::ranges::replace(name, '/', '.');
  contents.add(root, reference, name, 0);
  return 0;
}

Contents contents_of(hid_t file, const Path& path, bool is_matlab) {
  Contents contents{is_matlab};
  if (file < 0 || H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_dataset, &contents) < 0) {
    refuse_file(path, "the data ends early or is damaged, or another program is writing it; copy or save it again");
  }
  return contents;
}

/// The values lie as they are stored, which for MATLAB is not the order of the shape.
Array read_dataset(Context& context, const Path& path, const ReadOptions& options, bool is_matlab) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const Contents contents = contents_of(file, path, is_matlab);
  const std::size_t chosen = choose_variable(path, contents.variables, options);
  const Variable& variable = contents.variables[chosen];
  const std::string format = (is_matlab ? "MAT, variable " : "HDF5, dataset ") + variable.name;
  Array array = allocate_array(
      context, {.source = path, .format = format, .scalar = *variable.scalar, .shape = variable.shape}, options);
  const Id dataset(H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &contents.references[chosen]));
  const bool long_names = has_members(Id(H5Dget_type(dataset)), "real", "imag");
  const Id type = long_names ? memory_type(array.scalar, "real", "imag") : memory_type(array.scalar);
  if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.storage.get()) >= 0) return array;

  const Id creation(H5Dget_create_plist(dataset));
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 64> name{};
    if (H5Zfilter_avail(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr)) <=
        0) {
      refuse_file(path, "its compression '{}' is not supported; save it with gzip or none", name.data());
    }
  }
  refuse_file(path, "the dataset {} is damaged; copy or save it again", variable.name);
}

}  // namespace

std::vector<Variable> list_hdf5(const Path& path, bool is_matlab) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  return contents_of(Id(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)), path, is_matlab).variables;
}

Decoder open_hdf5(Context& context, const Path& path, const ReadOptions& options) {
  return decoded(read_dataset(context, path, options, false));
}

Decoder open_mat_73(Context& context, const Path& path, const ReadOptions& options) {
  const Array stored = read_dataset(context, path, options, true);
  const Array array{stored, context.allocate(stored.bytes())};
  reverse_axes(stored.storage.get(), array.storage.get(), {array.shape.rbegin(), array.shape.rend()},
               size_of(array.scalar));
  return decoded(array);
}

void write_hdf5(const Path& path, const Array& array) {
  // Built in memory: HDF5 cannot close a file after a failed write.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const std::vector<Index> shape = full_shape(array);
  const std::vector<hsize_t> sizes(shape.begin(), shape.end());
  const Id access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_core(access, std::size_t{1} << 20, false);
  const Id file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
  const Id type = memory_type(array.scalar);
  const Id space(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
  const Id dataset(H5Dcreate2(file, "data", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  if (H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.storage.get()) < 0 ||
      H5Fflush(file, H5F_SCOPE_LOCAL) < 0) {
    fail_writing(path);
  }
  std::string image(std::max<ssize_t>(H5Fget_file_image(file, nullptr, 0), 0), '\0');
  if (H5Fget_file_image(file, image.data(), image.size()) <= 0) fail_writing(path);
  write_bytes(path, image);
}

}  // namespace biokern::io
