// The GPU's steps for a batch of frames. They queue work and return; images are dense, frame after frame.
#pragma once

#include "core/cuda/buffer.hpp"
#include "lumen/job.hpp"

namespace biokern::lumen::gpu {

/// A PolarMap in device memory, for frames that hold only some `columns` of each row; or all, if there are none.
struct DeviceMap {
  cuda::Buffer<Line> lines;
  PolarMap map;
  Index frame_size = 0;
  /// Where each row's column 0 would lie.
  cuda::Buffer<int> rows;

  DeviceMap(cuda::Gpu& gpu, const PolarMap& host, std::span<const Range> columns = {});
};

/// `frames.z` frames at once; `marked` is scratch.
void to_grey(cuda::Gpu& gpu, const Byte* rgb, Shape frames, Overlay overlay, Byte* marked, Byte* grey);
void to_polar(cuda::Gpu& gpu, const DeviceMap& map, const Byte* grey, Index frames, Byte* polar);

/// The images of a batch in polar form.
struct Rays {
  Rules rules;
  int frames;
  Byte* blurred;
  Byte* opened;
  Cost* costs;
  /// Pins on entry to `edge_costs`, which adds the shadows.
  Cost* roles;
  int* brightness;
  /// 256 counters a frame.
  int* histograms;
  Trace* traces;
};

/// `pinned` is read by a kernel, because a copy would queue behind the next batch's frames.
void copy_roles(cuda::Gpu& gpu, const Cost* pinned, Index count, Cost* roles);
void edge_costs(cuda::Gpu& gpu, const Byte* polar, const Rays& rays);
/// One radius for each of `rays` rays of each frame, as `closed_path` finds it.
/// `origins` is scratch of `path_rows` + 1 rows a frame.
void closed_paths(cuda::Gpu& gpu, const Rules& rules, int rays, int frames, const Cost* costs, const Cost* roles,
                  Cost* origins, int* paths);
void probe_rays(cuda::Gpu& gpu, const Rays& rays, const int* paths);
/// After `probe_rays`.
void find_echoes(cuda::Gpu& gpu, const Rays& rays);

}  // namespace biokern::lumen::gpu
