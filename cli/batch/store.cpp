#include "cli/batch/store.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "biokern/io/read.hpp"
#include "io/input_watch.hpp"
#include "io/staging.hpp"

namespace biokern::cli::batch {
namespace {

namespace fs = std::filesystem;

constexpr io::Schema kLayout{"biokern.batch", 1};
constexpr io::Schema kRowState{"biokern.batch-row", 1};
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
  for (const char* kind : {"running", "failed", "earlier"}) fs::create_directory(folder_ / kOwn / kind);
}

io::Path Store::own(std::string_view kind, const std::string& name) const { return folder_ / kOwn / kind / name; }
Lock Store::lock() const { return {folder_ / kOwn / "locks", kSummary}; }
Lock Store::lock(const Row& row) const { return {folder_ / kOwn / "locks", row.id}; }
io::Path Store::scratch() const { return emptied(own("running", std::string(kSummary))); }
Stamper Store::input_stamper() const { return {.left_out = folder_, .with_change_time = true}; }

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
  io::Json state = read_if_sound(folder_ / row.id / kState, kRowState);
  try {
    return !state.is_null() && is_current(row, make_order(row), state, false);
  } catch (const InvalidInput&) {
    return false;
  }
}

Status Store::status(const Row& row) const {
  const io::Path folder = folder_ / row.id;
  try {
    io::Json state = read_if_sound(folder / kState, kRowState);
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
  if (fs::exists(earlier) && !fs::exists(folder / kRecord)) {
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
std::vector<Stamp> Store::compute(const Order& order, Context& context, const io::Path& result) const {
  std::vector<Stamp> inputs;
  const Stamper stamper = input_stamper();
  const io::InputWatch watch([&](const io::Path& path) {
    if (std::ranges::any_of(inputs, [&](const Stamp& input) { return stamper.covers(input.path, path); })) return;
    if (path.native().starts_with(result.parent_path().native())) return;
    context.check_cancelled();
    std::error_code unreadable;
    if (fs::is_other(path, unreadable))
      io::refuse_file(path, "is a pipe or device, which a rerun could not check; save it as a file");
    inputs.push_back(stamper.stamp(path));
  });
  tasks::Run(context, *order.task, tasks::Output{result, order.output.no_report}).perform();
  return inputs;
}

void Store::publish(const Row& row, const Order& order, std::vector<Stamp> inputs, const io::Path& result) const {
  const io::Path folder = folder_ / row.id;
  io::Json record = io::parse_document(io::read_bytes(result / kRecord), kResult);
  const std::vector<std::string> names = record["files"];
  record["files"].push_back(kState);
  io::write_json(result / kRecord, record);

  std::vector<Stamp> outputs;
  for (const std::string& name : names) {
    outputs.push_back(Stamper{result}.stamp(name));
    // A prompt that was corrected in the row's own folder is rewritten, and is from now on watched as an output.
    if (fs::exists(folder / name))
      std::erase_if(inputs, [&](const Stamp& input) { return io::same_file(input.path, folder / name); });
  }
  io::Json state = io::new_document(kRowState);
  state.update({{"recipe", order.recipe}, {"inputs", to_json(inputs)}, {"outputs", to_json(outputs)}});
  io::write_json(result / kState, state);
  // A ResultFolder for a new row would search the batch's whole folder for abandoned files.
  if (!fs::exists(folder)) return fs::rename(result, folder);

  std::vector<io::Path> guarded;
  for (const io::Json& input : record["inputs"]) guarded.emplace_back(input["path"].get<std::string>());
  if (read_if_sound(folder / kRecord, kResult).is_null()) {
    // Lists the remains of a damaged result as ours, so that they may be replaced.
    if (const std::set<std::string> remains = files_of_result(folder); !remains.empty()) {
      io::Json listing = io::new_document(kResult);
      listing["files"] = remains;
      listing["files"].push_back(kRecord);
      replace_json(folder / kRecord, listing, result.parent_path());
    }
  }
  io::ResultFolder target(folder);
  for (const std::string name : record["files"]) fs::rename(result / name, target.file(name));
  target.commit(guarded);
}

bool Store::update(const Row& row, const std::function<Context&(const Order&)>& context_for) const {
  const Order order = make_order(row);
  const io::Path scratch = emptied(own("running", row.id));
  recover(row);
  const io::Json stored = read_if_sound(folder_ / row.id / kState, kRowState);
  io::Json state = stored;
  const bool computes = !is_current(row, order, state, true);
  try {
    if (computes) {
      publish(row, order, compute(order, context_for(order), scratch / "result"), scratch / "result");
    } else if (state != stored) {
      replace_json(folder_ / row.id / kState, state, scratch);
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
  if (names.empty()) return;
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
