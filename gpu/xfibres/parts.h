// The files that pass between `split`, `fit` and `merge`.
//
// `plan` is written last by `split`, and says how many parts there are. Part I has `I.data` and, once fitted,
// `I.fit`. Every file opens with the same lines of text, which name the format, the settings and the input,
// so that no step can use what was made for another. A part's file goes on with a line naming the part, a
// line of remarks, the part's stretch of each plane as little-endian floats, and the CRC-32 of those floats.
#pragma once

#include <string>
#include <vector>

#include "gpu/xfibres/fitter.h"

namespace fascicle::xfibres {

inline constexpr int kMaxParts = 10'000;

class Parts {
 public:
  // Of an earlier split in the folder, it keeps the fits that this one would repeat.
  static void split(const Path& folder, const Options& options, const Subject& subject,
                    const Measurements& measurements, int count);
  // Fails unless the folder holds a complete split of this input with these settings.
  Parts(const Path& folder, const Options& options, const Subject& subject);

  // Parts count from 1.
  int count() const { return count_; }
  // The part's places in the mask.
  Block voxels(int part) const;

  // Whether the part has a sound fit of this input with these settings.
  bool is_fitted(int part) const;
  Measurements read_measurements(int part) const;
  void write_fit(int part, const Fit& fit) const;
  // The fit of the whole mask. Fails with the names of the parts that are missing or unsound.
  Fit join_fits() const;

 private:
  Parts(Path folder, const Options& options, const Subject& subject, int count);

  void remove_all_but_fits() const;
  Path file(int part, std::string_view kind) const;
  std::string title(int part) const;
  void write(int part, std::string_view kind, std::string_view remarks,
             const std::vector<const Planes*>& sets, Block stretch) const;
  // Returns the remarks.
  std::string read(int part, std::string_view kind, const std::vector<Planes*>& sets, Block stretch) const;

  Path folder_;
  const Options& options_;
  const Subject& subject_;
  Strings stamp_;  // the opening lines
  int count_;
};

}  // namespace fascicle::xfibres
