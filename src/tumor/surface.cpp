// A mask's surface by marching tetrahedra, which needs no table and is always closed, then Taubin's smoothing.
#include <unordered_map>

#include "biokern/tumor.hpp"
#include "core/fail.hpp"
#include "maxflow/neighbours.hpp"

namespace biokern::tumor {
namespace {

using Corner = std::array<Index, 3>;
using Triangle = std::array<std::uint32_t, 3>;

Vector3 operator-(const Vector3& a, const Vector3& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

double determinant(const Vector3& a, const Vector3& b, const Vector3& c) {
  return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) + a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/// In the indices of one mask.
class Skin {
 public:
  explicit Skin(const Image<std::uint8_t>& mask) : mask_(mask) {
    const Shape shape = mask.shape();
    maxflow::for_each_node({{-1, shape.x}, {-1, shape.y}, {-1, shape.z}}, [&](Index x, Index y, Index z) {
      int count = 0;
      for (int i = 0; i < 8; ++i) count += inside({x + i % 2, y + i / 2 % 2, z + i / 4}) ? 1 : 0;
      if (count % 8 == 0) return;
      // Each order of the axes is a path across the cube, and its corners are a tetrahedron.
      std::array axes{0, 1, 2};
      do {
        std::array<Corner, 4> path{{{x, y, z}}};
        for (int i = 0; i < 3; ++i) ++(path[i + 1] = path[i])[axes[i]];
        cut(path);
      } while (std::ranges::next_permutation(axes).found);
    });
    for (int pass = 0; pass < 20; ++pass) relax(pass % 2 == 0 ? 0.6 : -0.63);
  }

  std::vector<Vector3> vertices;
  std::vector<Triangle> triangles;

 private:
  [[nodiscard]] bool inside(const Corner& p) const {
    const Box all = Box::whole(mask_.shape());
    return all.x.contains(p[0]) && all.y.contains(p[1]) && all.z.contains(p[2]) && mask_(p[0], p[1], p[2]) != 0;
  }

  std::uint32_t midpoint(const Corner& a, const Corner& b) {
    const Corner twice{a[0] + b[0] + 2, a[1] + b[1] + 2, a[2] + b[2] + 2};
    const Index key = (twice[2] * (2 * mask_.shape().y + 3) + twice[1]) * (2 * mask_.shape().x + 3) + twice[0];
    const auto [entry, is_new] = known_.try_emplace(key, vertices.size());
    if (is_new) vertices.push_back({twice[0] / 2.0 - 1, twice[1] / 2.0 - 1, twice[2] / 2.0 - 1});
    return entry->second;
  }

  void cut(std::array<Corner, 4> c) {
    const auto count = std::ranges::partition(c, [&](const Corner& p) { return inside(p); }).begin() - c.begin();
    const Vector3 within{1.0 * c[0][0], 1.0 * c[0][1], 1.0 * c[0][2]};
    const auto at = [&](int i, int j) { return midpoint(c[i], c[j]); };
    const auto add = [&](Triangle t) {
      if (determinant(vertices[t[0]] - within, vertices[t[1]] - within, vertices[t[2]] - within) < 0)
        std::swap(t[1], t[2]);
      triangles.push_back(t);
    };
    if (count == 1) add({at(0, 1), at(0, 2), at(0, 3)});
    if (count == 3) add({at(0, 3), at(1, 3), at(2, 3)});
    if (count == 2) {
      add({at(0, 2), at(0, 3), at(1, 3)});
      add({at(0, 2), at(1, 3), at(1, 2)});
    }
  }

  /// Moves each vertex by `share` of the way to the mean of its neighbours.
  void relax(double share) {
    std::vector<Vector3> pull(vertices.size());
    std::vector<int> degree(vertices.size());
    for (const Triangle& t : triangles) {
      for (int i = 0; i < 3; ++i) {
        ++degree[t[i]];
        for (int axis = 0; axis < 3; ++axis) pull[t[i]][axis] += vertices[t[(i + 1) % 3]][axis] - vertices[t[i]][axis];
      }
    }
    for (std::size_t v = 0; v < vertices.size(); ++v) {
      for (int axis = 0; axis < 3; ++axis) vertices[v][axis] += share * pull[v][axis] / degree[v];
    }
  }

  const Image<std::uint8_t>& mask_;
  std::unordered_map<Index, std::uint32_t> known_;
};

}  // namespace

Mesh surface(std::span<const Lesion> lesions, const Geometry& geometry) {
  const Spacing& mm = geometry.spacing_mm;
  if (!mm.x || !mm.y || !mm.z) refuse("a surface needs the spacing along x, y and z; give spacing");
  const Placement placement = geometry.placement.value_or(Placement{});
  const bool mirrored = determinant(placement.axes[0], placement.axes[1], placement.axes[2]) < 0;
  Mesh mesh;
  for (const Lesion& lesion : lesions) {
    const Skin skin(lesion.mask);
    const auto first = static_cast<std::uint32_t>(mesh.vertices_mm.size());
    for (const Vector3& v : skin.vertices) {
      const Vector3 along{(v[0] + lesion.box.x.begin) * *mm.x, (v[1] + lesion.box.y.begin) * *mm.y,
                          (v[2] + lesion.box.z.begin) * *mm.z};
      auto& placed = mesh.vertices_mm.emplace_back();
      for (int i = 0; i < 3; ++i) {
        placed[i] = static_cast<float>(placement.origin_mm[i] + along[0] * placement.axes[0][i] +
                                       along[1] * placement.axes[1][i] + along[2] * placement.axes[2][i]);
      }
    }
    for (const Triangle& t : skin.triangles) {
      mesh.triangles.push_back({first + t[0], first + t[mirrored ? 2 : 1], first + t[mirrored ? 1 : 2]});
    }
  }
  return mesh;
}

}  // namespace biokern::tumor
