#include "cli/batch/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "biokern/io/read.hpp"
#include "io/input_watch.hpp"
#include "io/record.hpp"
#include "io/staging.hpp"

namespace biokern::cli::batch {
namespace {

namespace fs = std::filesystem;

constexpr io::Schema kLayout{"biokern.batch", 1};
constexpr io::Schema kRowState{"biokern.batch-row", 2};
constexpr io::Schema kSources{"biokern.batch-sources", 1};
constexpr io::Schema kSummaryState{"biokern.batch-summary", 1};
constexpr io::Schema kFailure{"biokern.batch-failure", 1};
constexpr io::Schema kResult{"biokern.result", 1};
constexpr std::string_view kOwn = ".batch";
constexpr const char* kState = "batch.json";
constexpr const char* kRecord = io::ResultFolder::kRecord.data();

/// Null if the file is missing, damaged or of a later version: all of these are made anew.
io::Json read_if_sound(const io::Path& path, io::Schema schema) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return {};
  try {
    return io::parse_document(io::read_bytes(path), schema);
  } catch (const io::Json::exception&) {
    return {};
  } catch (const InvalidInput&) {
    return {};
  } catch (const fs::filesystem_error&) {
    return {};
  }
}

/// Writes in `scratch`, so that `target` is never seen in part.
void replace_json(const io::Path& target, const io::Json& document, const io::Path& scratch) {
  io::write_json(scratch / "next.json", document);
  fs::rename(scratch / "next.json", target);
}

io::Path emptied(io::Path folder) {
  fs::remove_all(folder);
  fs::create_directory(folder);
  return folder;
}

io::Json to_json(const std::vector<Stamp>& stamps) {
  io::Json all = io::Json::object();
  for (const auto& [path, times, content] : stamps) all[path] = {{"times", times}, {"content", content}};
  return all;
}

/// The files of the result in `folder`. If its result.json is damaged, batch.json still knows them.
std::set<std::string> files_of_result(const io::Path& folder) {
  std::set<std::string> names;
  io::Json record = read_if_sound(folder / kRecord, kResult);
  for (const io::Json& name : record["files"]) {
    if (name.is_string()) names.insert(name.get<std::string>());
  }
  io::Json state = read_if_sound(folder / kState, kRowState);
  for (const auto& [name, stamp] : state["outputs"].items()) names.insert({name, kState});
  std::erase_if(names, [&](const std::string& name) {
    return name.find('/') != std::string::npos || !fs::is_regular_file(folder / name);
  });
  return names;
}

void tell_of(const std::vector<io::Path>& copies) {
  if (!copies.empty()) fmt::print(stderr, "biokern: warning: {}\n", io::kept_warning(copies).message.with_flags);
}

/// Gives a result whose result.json is damaged, or has no checksums, those that batch.json has.
void mend_record(const io::Path& folder, const io::Path& scratch) {
  io::Json record = read_if_sound(folder / kRecord, kResult);
  if (record.contains("checksums")) return;
  io::Json outputs = read_if_sound(folder / kState, kRowState)["outputs"];
  if (!outputs.is_object()) return;
  const bool is_whole =
      outputs[kRecord].is_object() && outputs[kRecord]["content"] == io::checksum_of(folder / kRecord);
  if (record.is_null()) {
    record = io::new_document(kResult);
    record["files"] = files_of_result(folder);
    record["files"].push_back(kRecord);
  }
  for (const auto& [name, stamp] : outputs.items()) {
    if (stamp.is_object() && (name != kRecord || (!is_whole && record.contains("summary"))))
      record["checksums"][name] = stamp["content"];
  }
  replace_json(folder / kRecord, record, scratch);
}

/// What a stored failure must agree on to be that of the row as it now stands.
io::Json attempt_of(const Row& row) {
  return {{"version", version()}, {"command", row.command}, {"cells", row.sheet.cells}};
}

std::string reasons_to_look(io::Json& record) {
  std::vector<std::string> reasons;
  for (const auto& [field, words] :
       {std::pair{"flagged_frames", "flagged frames"}, {"saturated_spots", "saturated spots"}}) {
    const io::Json& summary = record["summary"];
    if (summary.contains(field) && summary[field] != 0)
      reasons.push_back(fmt::format("{}: {}", words, summary[field].dump()));
  }
  for (const io::Json& warning : record["warnings"]) reasons.push_back(warning);
  return fmt::to_string(fmt::join(reasons, " | "));
}

}  // namespace

Store::Store(io::Path folder) : folder_(std::move(folder)) {
  if (fs::exists(folder_) && !fs::is_directory(folder_))
    io::refuse_file(folder_, "is a file, but a folder is needed for the output");
  for (const std::string_view name : {kSummary, kPage}) {
    if (fs::exists(folder_ / name) && !fs::exists(folder_ / kOwn)) {
      io::refuse_file(folder_ / name, "exists and is not part of an earlier batch; move it or choose another folder");
    }
  }
  std::error_code error;
  fs::create_directories(folder_ / kOwn, error);
  if (error) fail("cannot write to {}: {}; choose another output", folder_.string(), error.message());
  const io::Path format = folder_ / kOwn / "format.json";
  if (fs::exists(format)) {
    io::read_document(format, kLayout, [](const io::Json& /*document*/) {});
  } else {
    io::StagedFile staged(format, {});
    io::write_json(staged.path(), io::new_document(kLayout));
    staged.commit();
  }
  for (const char* kind : {"running", "failed", "earlier", "sources"}) fs::create_directory(folder_ / kOwn / kind);
}

io::Path Store::own(std::string_view kind, const std::string& name) const { return folder_ / kOwn / kind / name; }
Lock Store::lock() const { return {folder_ / kOwn / "locks", kSummary}; }
Lock Store::lock(const Row& row) const { return {folder_ / kOwn / "locks", row.id}; }
io::Path Store::scratch() const { return emptied(own("running", std::string(kSummary))); }
Stamper Store::input_stamper() const { return {.left_out = folder_, .with_change_time = true}; }

void Store::publish_summary(const io::Path& scratch) const {
  const io::Path path = folder_ / kOwn / "summary.json";
  const io::Json known = read_if_sound(path, kSummaryState)["checksums"];
  const std::string earlier = io::checksum_of(folder_ / kSummary);
  const std::string next = io::checksum_of(scratch / kSummary);
  if (fs::exists(folder_ / kSummary) && earlier != next &&
      std::find(known.begin(), known.end(), earlier) == known.end())
    tell_of(io::keep_copies({folder_ / kSummary}, folder_));
  // Both, since a kill may come before the move.
  io::Json state = io::new_document(kSummaryState);
  state["checksums"] = {earlier, next};
  replace_json(path, state, scratch);
  for (const std::string_view name : {kSummary, kPage}) fs::rename(scratch / name, folder_ / name);
  fs::remove(scratch);
}

io::Json Store::read_state(const Row& row) const {
  io::Json state = read_if_sound(folder_ / row.id / kState, kRowState);
  if (!state.contains("sources")) return state;  // Version 1 holds them itself.
  io::Json sources = read_if_sound(own("sources", row.id + ".json"), kSources);
  if (sources["name"] == state["sources"]) state.update({{"recipe", sources["recipe"]}, {"inputs", sources["inputs"]}});
  return state;
}

void Store::write_state(const Row& row, io::Json state, const io::Path& result) const {
  const io::Json name = state["outputs"][kRecord]["content"];
  io::Json sources = io::new_document(kSources);
  sources.update({{"name", name}, {"recipe", state["recipe"]}, {"inputs", state["inputs"]}});
  replace_json(own("sources", row.id + ".json"), sources, own("running", row.id));
  io::Json shared = io::new_document(kRowState);
  shared.update({{"sources", name}, {"outputs", state["outputs"]}});
  replace_json(result / kState, shared, own("running", row.id));
}

bool Store::is_current(const Row& row, const Order& order, io::Json& state, bool reads_bytes) const {
  if (state["recipe"] != order.recipe || !state["outputs"].contains(kRecord) || !state["inputs"].is_object())
    return false;
  for (const auto& [side, stamper] : {std::pair{"outputs", Stamper{folder_ / row.id}}, {"inputs", input_stamper()}}) {
    for (const auto& [path, stamp] : state[side].items()) {
      if (!stamp.is_object()) return false;
      const std::string times = stamper.times(path);
      if (stamp["times"] == times) continue;
      if (!reads_bytes || stamp["content"] != stamper.content(path)) return false;
      stamp["times"] = times;
    }
  }
  return true;
}

bool Store::looks_current(const Row& row) const {
  io::Json state = read_state(row);
  try {
    return !state.is_null() && is_current(row, make_order(row), state, false);
  } catch (const InvalidInput&) {
    return false;
  }
}

Status Store::status(const Row& row) const {
  const io::Path folder = folder_ / row.id;
  try {
    io::Json state = read_state(row);
    if (is_current(row, make_order(row), state, true)) {
      io::Json record = read_if_sound(folder / kRecord, kResult);
      if (record.is_null()) return {};
      const std::string reasons = reasons_to_look(record);
      return {reasons.empty() ? Status::Kind::done : Status::Kind::flagged, reasons,
              fmt::format("{}/{}", row.id, state["outputs"].contains(kPage) ? kPage : kRecord),
              std::move(record["summary"])};
    }
  } catch (const InvalidInput& error) {
    return {Status::Kind::failed, error.what()};
  }
  io::Json failure = read_if_sound(own("failed", row.id + ".json"), kFailure);
  if (failure["attempt"] == attempt_of(row) && failure["message"].is_string())
    return {Status::Kind::failed, failure["message"]};
  return {};
}

/// Completes a commit that a kill cut short, and brings back what a failure moved away: it may be current again.
void Store::recover(const Row& row) const {
  const io::Path folder = folder_ / row.id;
  if (fs::exists(folder)) const io::ResultFolder completed(folder);
  const io::Path earlier = own("earlier", row.id);
  if (!fs::exists(earlier)) return;
  const auto is_taken = [&](const io::Path& file) { return fs::exists(folder / file.filename()); };
  if (std::any_of(fs::directory_iterator(earlier), {}, is_taken)) tell_of(io::keep_users_work(earlier, folder, folder));
  if (!fs::exists(folder / kRecord)) {
    fs::create_directory(folder);
    const auto bring_back = [&](const io::Path& name) {
      if (fs::exists(earlier / name) && !fs::exists(folder / name)) fs::rename(earlier / name, folder / name);
    };
    for (const io::Path& file : std::vector<io::Path>(fs::directory_iterator(earlier), {})) {
      if (file.filename() != kRecord) bring_back(file.filename());
    }
    bring_back(kRecord);
  }
  fs::remove_all(earlier);
}

/// Returns the stamps of all that the command read, each taken before it was read.
std::vector<Stamp> Store::compute(const Row& row, const Order& order, Context& context, const io::Path& result) const {
  std::vector<Stamp> inputs;
  const Stamper stamper = input_stamper();
  const io::InputWatch watch([&](const io::Path& path) {
    if (std::ranges::any_of(inputs, [&](const Stamp& input) { return stamper.covers(input.path, path); })) return;
    if (path.native().starts_with(result.parent_path().native())) return;
    context.check_cancelled();
    std::error_code unreadable;
    if (fs::is_other(path, unreadable))
      io::refuse_file(path, "is a pipe or device, which a rerun could not check; save it as a file");
    if (io::same_file(path, folder_ / row.id) || io::same_file(path, folder_))
      io::refuse_file(path, "is an input, and the row's result would change it; choose another output for the batch");
    inputs.push_back(stamper.stamp(path));
  });
  tasks::Run(context, *order.task, tasks::Output{result, order.output.no_report, order.output.record_paths}).perform();
  return inputs;
}

void Store::publish(const Row& row, const Order& order, std::vector<Stamp> inputs, const io::Path& result) const {
  const io::Path folder = folder_ / row.id;
  io::Json record = io::parse_document(io::read_bytes(result / kRecord), kResult);
  const std::vector<std::string> names = record["files"];
  record["files"].push_back(kState);
  io::write_json(result / kRecord, record);

  std::vector<io::Path> guarded(inputs.size());
  std::ranges::transform(inputs, guarded.begin(), &Stamp::path);
  std::vector<Stamp> outputs;
  for (const std::string& name : names) {
    outputs.push_back(Stamper{result}.stamp(name));
    // A prompt that was corrected in the row's own folder is rewritten, and is from now on watched as an output.
    if (fs::exists(folder / name))
      std::erase_if(inputs, [&](const Stamp& input) { return io::same_file(input.path, folder / name); });
  }
  write_state(row, {{"recipe", order.recipe}, {"inputs", to_json(inputs)}, {"outputs", to_json(outputs)}}, result);
  // A ResultFolder for a new row would search the batch's whole folder for abandoned files.
  if (!fs::exists(folder)) return fs::rename(result, folder);

  mend_record(folder, result.parent_path());
  io::ResultFolder target(folder);
  for (const std::string name : record["files"]) fs::rename(result / name, target.file(name));
  target.commit(guarded);
  tell_of(target.kept());
}

bool Store::update(const Row& row, const std::function<Context&(const Order&)>& context_for) const {
  const Order order = make_order(row);
  const io::Path scratch = emptied(own("running", row.id));
  recover(row);
  const io::Json stored = read_state(row);
  io::Json state = stored;
  const bool computes = !is_current(row, order, state, true);
  try {
    if (computes) {
      publish(row, order, compute(row, order, context_for(order), scratch / "result"), scratch / "result");
    } else if (state != stored) {
      write_state(row, state, folder_ / row.id);
    }
  } catch (const Cancelled&) {
    fs::remove_all(scratch);
    throw;
  }
  fs::remove(own("failed", row.id + ".json"));
  fs::remove_all(scratch);
  return computes;
}

void Store::record_failure(const Row& row, const std::string& message) const {
  const io::Path scratch = emptied(own("running", row.id));
  io::Json failure = io::new_document(kFailure);
  failure.update({{"attempt", attempt_of(row)}, {"message", message}});
  replace_json(own("failed", row.id + ".json"), failure, scratch);
  fs::remove_all(scratch);

  const io::Path folder = folder_ / row.id;
  std::set<std::string> names = files_of_result(folder);
  // A result that the batch did not write is the user's.
  if (!names.contains(kState)) return;
  const io::Path earlier = own("earlier", row.id);
  fs::create_directory(earlier);
  if (names.erase(kRecord) > 0) fs::rename(folder / kRecord, earlier / kRecord);
  for (const std::string& name : names) {
    // A file that the row names stays, so that it can be mended where it is.
    const auto names_it = [&](const auto& cell) { return io::same_file(cell.second, folder / name); };
    if (std::ranges::none_of(row.sheet.cells, names_it)) fs::rename(folder / name, earlier / name);
  }
  if (fs::is_empty(folder)) fs::remove(folder);
}

}  // namespace biokern::cli::batch
