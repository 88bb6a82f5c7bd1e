// The quarter-lag surface of each node and its peak. A warp fills the surfaces of a few nodes, a column to a lane;
// then as many lanes locate one peak each.
#include "core/cuda/launch.cuh"
#include "strain/cuda/kernels.hpp"
#include "strain/sinc.hpp"

namespace biokern::strain::gpu {
namespace {

constexpr int kNodesPerWarp = 4;
constexpr int kPoints = kSurfaceSize * kSurfaceSize;

__device__ __forceinline__ void fill_column(const Match& match, Index node, Cell lag, int x,
                                            const PhaseWeights& weights, const std::array<float, kTaps>& across,
                                            float* surface) {
  const auto i = static_cast<int>(node / match.nodes.count.x);
  const auto j = static_cast<int>(node % match.nodes.count.x);
  const Cell corner = match.nodes.corner(i, j);
  const float* cross = match.cross.at(node, lag.z - kCrossReach, lag.x - kCrossReach + x / kPhases);
  const float* norms = match.norms.at(corner.z + lag.z - kSurfaceReach, corner.x + lag.x - kSurfaceReach) + x;
  const float a_norm = match.a_norm(i, j);
  std::array<float, kCrossSize> rows{};
  BIOKERN_UNROLL
  for (int z = 0; z < kCrossSize; ++z) {
    BIOKERN_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      // The last column lies on a whole lag, and its last tap, of weight 0, beyond the cross terms.
      if (k < kTaps - 1 || x < kSurfaceSize - 1) {
        rows[z] = fmaf(across[k], __ldg(cross + z * match.cross.columns() + k), rows[z]);
      }
    }
  }
  BIOKERN_UNROLL
  for (int z = 0; z < kSurfaceSize; ++z) {
    float sum = z % kPhases == 0 ? rows[z / kPhases + kTapsBefore] : 0;
    BIOKERN_UNROLL
    for (int k = 0; k < kTaps; ++k) {
      if (z % kPhases != 0) sum = fmaf(weights[z % kPhases][k], rows[z / kPhases + k], sum);
    }
    surface[z * kSurfaceSize + x] = sum * a_norm * __ldg(norms + z * match.norms.stride());
  }
}

__global__ void __launch_bounds__(cuda::kWarpSize)
    refine_nodes(Match match, PeakRule rule, PhaseWeights weights, Estimate* estimates) {
  __shared__ std::array<std::array<float, kPoints>, kNodesPerWarp> surfaces;
  const auto lane = static_cast<int>(threadIdx.x);
  const Index first = Index{blockIdx.x} * kNodesPerWarp;
  const auto count = static_cast<int>(std::min(Index{kNodesPerWarp}, match.nodes.size() - first));
  std::array<float, kTaps> across{};
  BIOKERN_UNROLL
  for (int p = 0; p < kPhases; ++p) {
    if (lane % kPhases == p) across = weights[p];
  }
  for (int n = 0; n < count && lane < kSurfaceSize; ++n) {
    fill_column(match, first + n, whole_lag(estimates[first + n]), lane, weights, across, surfaces[n].data());
  }
  __syncwarp();
  if (lane < count) locate_peak(Surface<float>{surfaces[lane].data(), kSurfaceSize}, rule, estimates[first + lane]);
}

}  // namespace

void refine(cuda::Gpu& gpu, const Match& match, PeakRule rule, Estimate* estimates) {
  const Index warps = divide_up<Index>(match.nodes.size(), kNodesPerWarp);
  cuda::launch(gpu, refine_nodes, cuda::grid_for(warps * cuda::kWarpSize, cuda::kWarpSize), match, rule,
               phase_weights(), estimates);
}

}  // namespace biokern::strain::gpu
