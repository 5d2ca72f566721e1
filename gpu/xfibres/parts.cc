#include "gpu/xfibres/parts.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "gpu/xfibres/image/gzip.h"
#include "support/error.h"
#include "support/version.h"

namespace fascicle::xfibres {
namespace {

constexpr int kFormat = 1;
// The lines of text are padded to this size, so that one read takes them.
constexpr std::size_t kPreambleBytes = 4096;
constexpr std::size_t kWriteSize = 1 << 22;

enum PreambleLine { kFormatLine, kSettingsLine, kInputLine, kTitleLine, kRemarksLine, kPreambleLines };

template <typename Value>
std::string_view bytes_of(std::span<Value> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

// Hashing the data would mean reading it all in every step; its size and age stand in for it.
std::string file_identity(const Path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) fail_system("read", path.native());
  return fmt::format("{}@{}", status.st_size, status.st_mtime);
}

Strings make_stamp(const Settings& settings, const Subject& subject) {
  return {fmt::format("wf-xfibres {}, part format {}", version(), kFormat),
          as_flags(settings) + (subject.grad_dev ? " -g" : ""),
          fmt::format(
              "data {}, grad_dev {}, mask {:08x}, gradients {:08x}", file_identity(subject.data.values_path),
              subject.grad_dev ? file_identity(subject.grad_dev->values_path) : "none",
              checksum(bytes_of(std::span(subject.mask))), checksum(bytes_of(std::span(subject.gradients))))};
}

std::string make_preamble(const Strings& stamp, std::string_view title, std::string_view remarks) {
  std::string text = fmt::format("{}\n{}\n{:.2000}\n", join(stamp, "\n"), title, remarks);
  text.resize(kPreambleBytes, '\n');
  return text;
}

Strings read_preamble(InputStream& stream, const std::string& name, const Strings& stamp) {
  std::string text(kPreambleBytes, '\0');
  stream.read(text);
  const std::vector<std::string_view> lines = split_lines(text);
  if (lines.size() < kPreambleLines || lines[kFormatLine] != stamp[kFormatLine]) {
    fail("{} was not written by this version of wf-xfibres; split again", name);
  }
  if (lines[kSettingsLine] != stamp[kSettingsLine]) {
    fail("{} was made with other settings ({}, not {}); give every step the same flags", name,
         lines[kSettingsLine], stamp[kSettingsLine]);
  }
  if (lines[kInputLine] != stamp[kInputLine])
    fail("{} is stale, for the input has changed; split again", name);
  return {lines.begin(), lines.begin() + kPreambleLines};
}

}  // namespace

Parts::Parts(Path folder, const Options& options, const Subject& subject, int count)
    : folder_(std::move(folder)),
      options_(options),
      subject_(subject),
      stamp_(make_stamp(options.settings, subject)),
      count_(count) {}

Parts::Parts(const Path& folder, const Options& options, const Subject& subject)
    : Parts(folder, options, subject, 0) {
  const Path plan = folder_ / "plan";
  if (!std::filesystem::exists(plan)) fail("there is no {}; run wf-xfibres split first", plan.native());
  InputStream stream(plan);
  const std::int64_t count = parse_integer(read_preamble(stream, plan, stamp_)[kTitleLine]).value_or(0);
  if (count < 1 || count > kMaxParts) fail("{} is corrupt; split again", plan.native());
  count_ = static_cast<int>(count);
}

void Parts::split(const Path& folder, const Options& options, const Subject& subject,
                  const Measurements& measurements, int count) {
  const Parts parts(folder, options, subject, count);
  make_folders(folder);
  parts.remove_all_but_fits();
  try {
    deal_blocks(options.threads, count, 1, [&](int, Block block) {
      const int part = static_cast<int>(block.first) + 1;
      parts.write(part, "data", "", {&measurements.signal, &measurements.grad_dev}, parts.voxels(part));
    });
    write_file_atomically(folder / "plan", make_preamble(parts.stamp_, std::to_string(count), ""));
  } catch (const Error&) {
    // Half a split is of no use, and the disk may be full.
    parts.remove_all_but_fits();
    throw;
  }
}

void Parts::remove_all_but_fits() const {
  std::filesystem::remove(folder_ / "plan");
  std::set<Path> kept;
  for (int part = 1; part <= count_; ++part) {
    if (is_fitted(part)) kept.insert(file(part, "fit"));
  }
  for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
    if (!kept.contains(entry.path())) std::filesystem::remove_all(entry.path());
  }
}

bool Parts::is_fitted(int part) const {
  if (!std::filesystem::exists(file(part, "fit"))) return false;
  Planes planes(fitted_planes(subject_.problem(options_.settings)), voxels(part).count);
  try {
    read(part, "fit", {&planes}, {0, planes.voxels()});
    return true;
  } catch (const Error&) {
    return false;
  }
}

Block Parts::voxels(int part) const { return even_share(subject_.mask.size(), count_, part - 1); }

Path Parts::file(int part, std::string_view kind) const { return folder_ / fmt::format("{}.{}", part, kind); }

std::string Parts::title(int part) const { return fmt::format("part {} of {}", part, count_); }

void Parts::write(int part, std::string_view kind, std::string_view remarks,
                  const std::vector<const Planes*>& sets, Block stretch) const {
  AtomicFile output(file(part, kind));
  std::string pending = make_preamble(stamp_, title(part), remarks);
  std::uint32_t crc = 0;
  for (const Planes* planes : sets) {
    for (std::size_t plane = 0; plane < planes->count(); ++plane) {
      const std::string_view bytes = bytes_of((*planes)[plane].subspan(stretch.first, stretch.count));
      crc = checksum(bytes, crc);
      pending += bytes;
      if (pending.size() < kWriteSize) continue;
      output.write(pending);
      pending.clear();
    }
  }
  output.write(pending.append(bytes_of(std::span(&crc, 1))));
  output.commit();
}

std::string Parts::read(int part, std::string_view kind, const std::vector<Planes*>& sets,
                        Block stretch) const {
  const Path path = file(part, kind);
  if (!std::filesystem::exists(path)) fail("{} is missing", path.native());
  InputStream stream(path);
  const Strings preamble = read_preamble(stream, path, stamp_);
  if (preamble[kTitleLine] != title(part)) {
    fail("{} holds {}, not {}", path.native(), preamble[kTitleLine], title(part));
  }
  std::uint32_t crc = 0, written_crc = 0;
  for (Planes* planes : sets) {
    for (std::size_t plane = 0; plane < planes->count(); ++plane) {
      const std::span<float> values = (*planes)[plane].subspan(stretch.first, stretch.count);
      stream.read({reinterpret_cast<char*>(values.data()), values.size_bytes()});
      crc = checksum(bytes_of(values), crc);
    }
  }
  stream.read({reinterpret_cast<char*>(&written_crc), sizeof written_crc});
  if (crc != written_crc) fail("{} is corrupt; make it again", path.native());
  return preamble[kRemarksLine];
}

Measurements Parts::read_measurements(int part) const {
  const std::size_t size = voxels(part).count;
  Measurements measurements{{subject_.data.volumes, size}, {subject_.grad_dev ? kGradDevVolumes : 0, size}};
  read(part, "data", {&measurements.signal, &measurements.grad_dev}, {0, size});
  return measurements;
}

void Parts::write_fit(int part, const Fit& fit) const {
  write(part, "fit", fmt::format("{}\t{}", fit.unusable, fit.processors), {&fit.planes},
        {0, fit.planes.voxels()});
}

Fit Parts::join_fits() const {
  Fit whole{Planes(fitted_planes(subject_.problem(options_.settings)), subject_.mask.size())};
  Strings remarks(count_), problems(count_);
  deal_blocks(options_.threads, count_, 1, [&](int, Block block) {
    const int part = static_cast<int>(block.first) + 1;
    try {
      remarks[block.first] = read(part, "fit", {&whole.planes}, voxels(part));
    } catch (const Error& error) {
      problems[block.first] = fmt::format("part {}: {}", part, error.what());
    }
  });
  std::erase(problems, "");
  if (!problems.empty()) {
    fail("cannot merge; run wf-xfibres fit --part I for {} of {}:\n  {}", problems.size(),
         counted(count_, "part"), join(problems, "\n  "));
  }
  std::set<std::string> processors;
  for (const std::string& remark : remarks) {
    const std::vector<std::string_view> fields = fascicle::split(remark, '\t');
    whole.unusable += parse_integer(fields.front()).value_or(0);
    processors.emplace(fields.back());
  }
  whole.processors = join({processors.begin(), processors.end()}, " and ");
  return whole;
}

}  // namespace fascicle::xfibres
