// A mask's surface by marching tetrahedra, which needs no table and is always closed, then Taubin's smoothing.
#include <numeric>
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
  explicit Skin(const Image<std::uint8_t>& mask)
      : framed_({mask.shape().x + 2, mask.shape().y + 2, mask.shape().z + 2}) {
    const Shape shape = mask.shape();
    for (Index row = 0; row < shape.y * shape.z; ++row)
      std::copy_n(mask.row(row), shape.x, &framed_(1, row % shape.y + 1, row / shape.y + 1));
    int left = 0;  // Corners inside on a cube's left face, which is the right face of the cube before.
    maxflow::for_each_node({{-1, shape.x}, {-1, shape.y}, {-1, shape.z}}, [&](Index x, Index y, Index z) {
      int right = 0;
      for (int i = 0; i < 4; ++i) right += inside({x + 1, y + i % 2, z + i / 2}) ? 1 : 0;
      if ((std::exchange(left, right) + right) % 8 == 0) return;
      // Each order of the axes is a path across the cube, and its corners are a tetrahedron.
      std::array axes{0, 1, 2};
      do {
        std::array<Corner, 4> path{{{x, y, z}}};
        for (int i = 0; i < 3; ++i) ++(path[i + 1] = path[i])[axes[i]];
        cut(path);
      } while (std::ranges::next_permutation(axes).found);
    });
    smooth();
  }

  std::vector<Vector3> vertices;
  std::vector<Triangle> triangles;

 private:
  [[nodiscard]] bool inside(const Corner& p) const { return framed_(p[0] + 1, p[1] + 1, p[2] + 1) != 0; }

  std::uint32_t midpoint(const Corner& a, const Corner& b) {
    const Corner twice{a[0] + b[0] + 2, a[1] + b[1] + 2, a[2] + b[2] + 2};
    const Index key = (twice[2] * 2 * framed_.shape().y + twice[1]) * 2 * framed_.shape().x + twice[0];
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

  /// Moves each vertex towards the mean of its neighbours, then a little further away from it, ten times over.
  void smooth() {
    // The surface is closed, so each neighbour follows the vertex in exactly one triangle.
    std::vector<std::uint32_t> first(vertices.size() + 1);
    for (const Triangle& t : triangles) std::ranges::for_each(t, [&](std::uint32_t v) { ++first[v]; });
    std::partial_sum(first.begin(), first.end(), first.begin());
    std::vector<std::uint32_t> neighbours(first.back());
    for (const Triangle& t : triangles) {
      for (int i = 0; i < 3; ++i) neighbours[--first[t[i]]] = t[(i + 1) % 3];
    }
    std::vector<Vector3> moved(vertices.size());
    for (int pass = 0; pass < 20; ++pass, vertices.swap(moved)) {
      const double share = pass % 2 == 0 ? 0.6 : -0.63;
      for (std::size_t v = 0; v < vertices.size(); ++v) {
        Vector3 sum{};
        for (std::uint32_t i = first[v]; i < first[v + 1]; ++i) {
          for (int axis = 0; axis < 3; ++axis) sum[axis] += vertices[neighbours[i]][axis];
        }
        const double each = share / (first[v + 1] - first[v]);
        for (int axis = 0; axis < 3; ++axis) moved[v][axis] = (1 - share) * vertices[v][axis] + each * sum[axis];
      }
    }
  }

  /// The mask within a frame of zeros.
  Image<std::uint8_t> framed_;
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
