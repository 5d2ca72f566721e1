#pragma once

#include <string>
#include <string_view>

#include "support/environment.h"

namespace fascicle {

// A `when`: "A == B" (or !=, <, <=, >, >=), or a lone true or false. It is taken apart before variables are
// filled in, so that no value can be an operator.
class Condition {
 public:
  explicit Condition(std::string_view text);

  // == and != compare text, so that 007 is not 7. The others compare numbers.
  bool holds(const Variables& variables) const;

 private:
  std::string left_;
  std::string comparison_;
  std::string right_;
};

}  // namespace fascicle
