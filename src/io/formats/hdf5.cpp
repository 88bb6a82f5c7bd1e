// Plain HDF5 datasets, in their declared shape.
#include <hdf5.h>

#include "biokern/io/write.hpp"
#include "io/formats.hpp"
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

struct Contents {
  std::vector<Variable> variables;
  std::vector<std::string> links;
};

herr_t add_dataset(hid_t root, const char* link, const H5L_info_t* info, void* contents) {
  const Id dataset(info->type == H5L_TYPE_HARD ? H5Dopen2(root, link, H5P_DEFAULT) : -1);
  if (dataset < 0) return 0;
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = std::max(H5Sget_simple_extent_dims(Id(H5Dget_space(dataset)), sizes.data(), nullptr), 0);
  Variable variable{link, {sizes.begin(), sizes.begin() + rank}, scalar_for(Id(H5Dget_type(dataset))), "not numeric"};
  std::ranges::replace(variable.name, '/', '.');
  static_cast<Contents*>(contents)->variables.push_back(variable);
  static_cast<Contents*>(contents)->links.emplace_back(link);
  return 0;
}

}  // namespace

Decoder open_hdf5(Context& context, const Path& path, const ReadOptions& options) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  Contents contents;
  if (file < 0 || H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_dataset, &contents) < 0) {
    refuse_file(path, "the data ends early or is damaged, or another program is writing it; copy or save it again");
  }
  const std::size_t chosen = choose_variable(path, contents.variables, options.variable);
  const Variable& variable = contents.variables[chosen];
  const Array array = allocate_array(
      context,
      {.source = path, .format = "HDF5, dataset " + variable.name, .scalar = *variable.scalar, .shape = variable.shape},
      options);
  const Id dataset(H5Dopen2(file, contents.links[chosen].c_str(), H5P_DEFAULT));
  const bool long_names = has_members(Id(H5Dget_type(dataset)), "real", "imag");
  const Id type = long_names ? memory_type(array.scalar, "real", "imag") : memory_type(array.scalar);
  if (H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.storage.get()) >= 0) return decoded(array);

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
