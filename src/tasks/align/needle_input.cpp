#include "tasks/align/needle_input.hpp"

#include <algorithm>
#include <cctype>

#include "biokern/align/search.hpp"
#include "core/fail.hpp"
#include "core/text.hpp"

namespace biokern::tasks {
namespace {

constexpr std::string_view kBases = "ACGTUBDHKMNRSVWXYacgtubdhkmnrsvwxy";

/// Reduces a title such as sp|P69905|HBA_HUMAN, pdb|1ABC|A or db:name to the entry's name. An accession moves to the
/// description.
void shorten_id(io::Sequence& record) {
  auto fields = split(record.id, '|');
  std::erase(fields, "");
  std::string name(fields.empty() ? "" : fields.back());
  const std::string_view database = fields.size() >= 3 ? fields[fields.size() - 3] : "";
  if (database == "pdb") name.insert(0, fields[fields.size() - 2]);
  if (database == "sp" || database == "tr") {
    record.description.insert(0, fmt::format("{}{}", fields[fields.size() - 2], record.description.empty() ? "" : " "));
  }
  name.erase(0, name.rfind(':') + 1);
  std::ranges::replace_if(name, [](char letter) { return letter == '/' || letter == '\\' || letter == ','; }, '_');
  record.id = std::move(name);
}

}  // namespace

NeedleSequence reversed(NeedleSequence sequence) {
  auto& [first, direction] = sequence.numbering;
  first += direction * (std::ssize(sequence.record.letters) - 1);
  direction = -direction;
  sequence.record.letters = align::reverse_complement(sequence.record.letters);
  std::ranges::reverse(sequence.record.qualities);
  return sequence;
}

NeedleReader::NeedleReader(Context& context, NeedleInput input, std::optional<bool> nucleotides)
    : context_(context), input_(std::move(input)), nucleotides_(nucleotides) {
  std::string address = input_.address;
  if (address.starts_with("asis:")) {
    literal_ = address.substr(5);
    return;
  }
  if (const std::size_t mark = address.find("::"); mark != std::string::npos && !std::filesystem::exists(address)) {
    input_.format = address.substr(0, mark);
    address.erase(0, mark + 2);
  }
  const std::string format = lower_case(input_.format);
  if (!format.empty() && format != "fasta" && format != "pearson" && !format.starts_with("fastq")) {
    refuse("the sequence format {} is not supported; convert {} to FASTA", format, address);
  }
  path_ = address == "stdin" ? "/dev/stdin" : address;
  shortens_ids_ = !file_.emplace(path_).is_fastq() && format != "pearson";
}

bool NeedleReader::read(io::Sequence& record) {
  if (file_) return file_->next(record);
  if (!literal_) return false;
  record = {.id = input_.id.empty() ? "asis" : "", .letters = *std::exchange(literal_, {})};
  return true;
}

std::optional<NeedleSequence> NeedleReader::next() {
  for (io::Sequence record; read(record);) {
    const std::size_t length = record.letters.size();
    std::erase_if(record.letters,
                  [](unsigned char c) { return c == '-' || c == '.' || c == '~' || std::isdigit(c) != 0; });
    if (record.letters.size() != length) record.qualities.clear();
    if (record.letters.empty()) {
      context_.warn({"empty_sequence", "", say("{}: skipped {}, which has no letters", input_.address, record.id)});
      continue;
    }
    if (shortens_ids_) shorten_id(record);
    if (record.id.empty()) record.id = input_.id.empty() ? fmt::format("EMBOSS_{:03}", ++unnamed_) : input_.id;
    check_type(record);
    for (char& letter : record.letters) {
      const auto byte = static_cast<unsigned char>(letter);
      if (input_.upper || input_.lower)
        letter = static_cast<char>(input_.upper ? std::toupper(byte) : std::tolower(byte));
    }
    return cut(std::move(record));
  }
  return {};
}

void NeedleReader::check_type(io::Sequence& record) {
  std::ranges::replace(record.letters, '?', 'X');
  const std::size_t other = record.letters.find_first_not_of(kBases);
  if (!nucleotides_) nucleotides_ = other == std::string::npos;
  if (!*nucleotides_) return;
  if (other != std::string::npos) {
    refuse("{}: {} has '{}' at position {}, but the alignment is of nucleotides; for proteins, give -sprotein1",
           input_.address, record.id, record.letters[other], other + 1);
  }
  std::ranges::replace(record.letters, 'X', 'N');
  std::ranges::replace(record.letters, 'x', 'n');
}

NeedleSequence NeedleReader::cut(io::Sequence record) const {
  const Index length = std::ssize(record.letters);
  const auto position = [&](Index given, Index otherwise) {
    return given == 0 ? otherwise : given < 0 ? std::max<Index>(length + 1 + given, 1) : given;
  };
  const Index first = position(input_.begin, 1);
  const Index last = std::min(position(input_.end, length), length);
  if (first > last)
    refuse("-sbegin {} and -send {} leave nothing of {}, which has {} letters", input_.begin, input_.end, record.id,
           length);
  for (std::string* text : {&record.letters, &record.qualities}) {
    if (!text->empty()) *text = text->substr(first - 1, last - first + 1);
  }
  if (input_.reverse && !*nucleotides_) refuse("-sreverse needs nucleotides, but {} is read as a protein", record.id);
  NeedleSequence part{std::move(record), {first, 1}, length};
  return input_.reverse ? reversed(std::move(part)) : part;
}

}  // namespace biokern::tasks
