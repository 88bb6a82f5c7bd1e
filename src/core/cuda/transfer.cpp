// Copies between host and GPU. The driver moves ordinary memory at a tenth of the bus's speed, so large copies go
// through a ring of pinned slots that the context's threads fill or empty while another slot is on the bus.
#include <algorithm>
#include <cstring>

#include "core/cuda/gpu.hpp"
#include "core/parallel.hpp"
#include "core/portable.hpp"

namespace biokern::cuda {
namespace {

constexpr std::size_t kSlotBytes = std::size_t{8} << 20;
constexpr std::size_t kPieceBytes = std::size_t{128} << 10;
/// Up to this size, waking other threads takes longer than copying.
constexpr std::size_t kAloneBytes = std::size_t{512} << 10;
/// Up to this size the driver's own staging is as quick as ours.
constexpr std::size_t kDirectBytes = std::size_t{64} << 10;

/// At least four chunks where each still keeps the threads busy, so that copying and the bus overlap.
std::size_t chunk_bytes(std::size_t total) { return std::clamp(total / 4, std::size_t{2} << 20, kSlotBytes); }

/// Copies `bytes` of `rows`, counted without their gaps from `offset`, into dense memory.
void gather(Context& context, std::byte* target, const std::byte* source, Rows rows, std::size_t offset,
            std::size_t bytes) {
  parallel_for(context, static_cast<Index>(divide_up(bytes, kPieceBytes)),
               bytes > kAloneBytes ? 1 : kAloneBytes / kPieceBytes, [&](Range pieces) {
                 const std::size_t end = std::min(bytes, static_cast<std::size_t>(pieces.end) * kPieceBytes);
                 for (std::size_t done = static_cast<std::size_t>(pieces.begin) * kPieceBytes; done < end;) {
                   const std::size_t row = (offset + done) / rows.row_bytes;
                   const std::size_t column = (offset + done) % rows.row_bytes;
                   const std::size_t run = std::min(end - done, rows.row_bytes - column);
                   std::memcpy(target + done, source + row * rows.stride_bytes + column, run);
                   done += run;
                 }
               });
}

}  // namespace

Gpu::Slot& Gpu::next_slot() {
  Slot& slot = slots_[slots_used_++ % slots_.size()];
  if (!slot.done) slot = {allocate_shared(kSlotBytes, Memory::pinned), make_event()};
  check(cudaEventSynchronize(slot.done.get()));
  return slot;
}

void Gpu::upload(void* target, const void* source, Rows rows, Memory memory, cudaStream_t stream) {
  const std::size_t total = rows.row_bytes * static_cast<std::size_t>(rows.count);
  if (total == 0) return;
  if (rows.stride_bytes == rows.row_bytes) rows = {total};
  if (rows.count == 1 && (memory != Memory::host || total <= kDirectBytes)) {
    check(cudaMemcpyAsync(target, source, total, cudaMemcpyDefault, stream));
  } else if (memory != Memory::host) {
    check(cudaMemcpy2DAsync(target, rows.row_bytes, source, rows.stride_bytes, rows.row_bytes,
                            static_cast<std::size_t>(rows.count), cudaMemcpyDefault, stream));
  } else {
    const std::size_t chunk = chunk_bytes(total);
    for (std::size_t offset = 0; offset < total; offset += chunk) {
      const std::size_t bytes = std::min(chunk, total - offset);
      const Slot& slot = next_slot();
      gather(*context_, slot.bytes.get(), static_cast<const std::byte*>(source), rows, offset, bytes);
      check(cudaMemcpyAsync(static_cast<std::byte*>(target) + offset, slot.bytes.get(), bytes, cudaMemcpyHostToDevice,
                            stream));
      check(cudaEventRecord(slot.done.get(), stream));
    }
  }
}

void Gpu::download(void* target, const void* source, std::size_t bytes, Memory memory) {
  if (memory != Memory::host || bytes <= kDirectBytes) {
    if (bytes > 0) check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()));
    synchronize();
    return;
  }
  const std::size_t chunk = chunk_bytes(bytes);
  const auto request = [&](std::size_t offset) -> const Slot* {
    if (offset >= bytes) return nullptr;
    const Slot& slot = next_slot();
    check(cudaMemcpyAsync(slot.bytes.get(), static_cast<const std::byte*>(source) + offset,
                          std::min(chunk, bytes - offset), cudaMemcpyDeviceToHost, stream()));
    check(cudaEventRecord(slot.done.get(), stream()));
    return &slot;
  };
  const Slot* arriving = request(0);
  for (std::size_t offset = 0; arriving; offset += chunk) {
    const Slot* following = request(offset + chunk);
    check(cudaEventSynchronize(arriving->done.get()));
    const std::size_t size = std::min(chunk, bytes - offset);
    gather(*context_, static_cast<std::byte*>(target) + offset, arriving->bytes.get(), {size}, 0, size);
    arriving = following;
  }
}

}  // namespace biokern::cuda
