#pragma once

#include <gtest/gtest.h>

#include "engine/site/site_file.h"

namespace fascicle {

inline constexpr Seconds kMinute = 60;
inline constexpr Seconds kHour = 60 * kMinute;

// The first text is the lowest file, 1.yml.
inline SiteFile site_file(const Strings& texts) {
  std::vector<Node> documents;
  for (const std::string& text : texts)
    documents.push_back(parse_document(text, fmt::format("{}.yml", documents.size() + 1)));
  return read_site_file(documents);
}

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace fascicle
