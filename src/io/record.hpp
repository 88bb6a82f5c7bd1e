// What a result.json says of its folder's files, and which of those hold a user's work.
#pragma once

#include "io/json.hpp"

namespace biokern::io {

/// "SIZE CRC-32" of a file's bytes; "none" for anything but a file.
[[nodiscard]] std::string checksum_of(const Path& path);

/// Adds the `checksums` of the record's `files`, which lie in `folder`. That of result.json covers its content.
void seal(Json& record, const Path& folder);

/// The files that the record at `path` lists; none if it is not a record of ours.
[[nodiscard]] std::vector<std::string> files_of(const Path& path);

/// Whether a result's file of this name holds a reviewer's marks, which a run may read and then rewrite.
[[nodiscard]] bool holds_marks(std::string_view name);

/// Copies what a user made in the result `earlier` to a new `kept-N` in `folder`, and returns the copies.
///
/// That is each file that has changed since it was written, and marks that the result `next` does not repeat. Without
/// checksums, every file that differs from that of `next` counts as changed.
[[nodiscard]] std::vector<Path> keep_users_work(const Path& earlier, const Path& next, const Path& folder);

/// Copies `files` to a new `kept-N` in `folder`, and returns the copies.
[[nodiscard]] std::vector<Path> keep_copies(const std::vector<Path>& files, const Path& folder);

/// Tells the user where the copies are.
[[nodiscard]] Warning kept_warning(const std::vector<Path>& copies);

}  // namespace biokern::io
