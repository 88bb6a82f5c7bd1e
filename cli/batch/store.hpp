// A batch's folder. A process may be killed between any two steps here, and the next carries on.
//
//     ID/                     a row's result, with batch.json: the stamps of its outputs
//     .batch/format.json      the version of this layout
//     .batch/sources/ID.json  the row's recipe and the stamps of its inputs, whose paths stay out of ID/
//     .batch/summary.json     checksums of summary.csv, which tell whether a user has changed it
//     .batch/locks            see Lock
//     .batch/running/ID/      a result being made; it becomes ID/ at once, batch.json included
//     .batch/failed/ID.json   why the latest attempt failed
//     .batch/earlier/ID/      the result that a row had before it failed
#pragma once

#include "cli/batch/lock.hpp"
#include "cli/batch/manifest.hpp"
#include "cli/batch/stamp.hpp"

namespace biokern::cli::batch {

struct Status {
  /// `pending`: never run, or not with the present inputs and settings.
  enum class Kind : std::uint8_t { failed, flagged, pending, done };

  Kind kind = Kind::pending;
  /// The fault, or the reasons for the flag.
  std::string message;
  /// The file that shows the result, relative to the batch's folder; empty without a result.
  std::string page;
  /// That of result.json.
  io::Json summary;
};

/// Inputs are found from the working folder.
class Store {
 public:
  /// Creates the folder. Throws InvalidInput if it holds another's summary or page, or has a newer layout.
  explicit Store(io::Path folder);

  [[nodiscard]] const io::Path& folder() const { return folder_; }
  /// For the files of the whole batch.
  [[nodiscard]] Lock lock() const;
  [[nodiscard]] Lock lock(const Row& row) const;
  /// An empty folder that belongs to the holder of `lock()`.
  [[nodiscard]] io::Path scratch() const;

  /// With `lock()`: moves the summary and the page from `scratch()` into place. A changed summary is kept.
  void publish_summary(const io::Path& scratch) const;

  /// By sizes and times alone. If not, `update` may still find that no byte has changed.
  [[nodiscard]] bool looks_current(const Row& row) const;
  [[nodiscard]] Status status(const Row& row) const;

  /// With the row's lock: computes it unless its result is current, and returns whether it did. `context_for` gives
  /// the context to compute in. A failure is thrown, for the caller to record.
  bool update(const Row& row, const std::function<Context&(const Order&)>& context_for) const;
  /// With the row's lock: stores the message, and moves an earlier result out of sight.
  void record_failure(const Row& row, const std::string& message) const;

 private:
  [[nodiscard]] io::Path own(std::string_view kind, const std::string& name) const;
  [[nodiscard]] Stamper input_stamper() const;
  /// Whether `state` has the recipe, and the stamps fit. `reads_bytes` lets content decide, and renews such stamps.
  [[nodiscard]] bool is_current(const Row& row, const Order& order, io::Json& state, bool reads_bytes) const;
  /// The row's batch.json joined with its sources; without a recipe if those belong to another result.
  [[nodiscard]] io::Json read_state(const Row& row) const;
  /// The reverse; batch.json goes to `result`.
  void write_state(const Row& row, io::Json state, const io::Path& result) const;
  void recover(const Row& row) const;
  [[nodiscard]] std::vector<Stamp> compute(const Row& row, const Order& order, Context& context,
                                           const io::Path& result) const;
  void publish(const Row& row, const Order& order, std::vector<Stamp> inputs, const io::Path& result) const;

  io::Path folder_;
};

}  // namespace biokern::cli::batch
