// Calls slurmrestd, with a fresh token and in a version of the API that it serves.
#pragma once

#include <string>
#include <string_view>

#include "engine/site/site_file.h"
#include "support/clock.h"

namespace fascicle::slurm {

struct Reply {
  int status = 0;    // of HTTP; zero if there was no answer
  bool sent = true;  // whether the server may have acted
  std::string body;  // without an answer, the cause
};

class RestSession {
 public:
  RestSession(SiteFile::Rest settings, Seconds timeout);

  // 42 for v0.0.42. Like call(), it throws if there is no valid token or no version in common.
  int version();
  // `service` is "slurm" or "slurmdb".
  Reply call(const char* method, std::string_view service, std::string_view path, std::string_view body = {});

  // "slurmrestd at URL"
  std::string name() const;

 private:
  Reply exchange(const char* method, const std::string& path, std::string_view body);
  const std::string& token();

  SiteFile::Rest settings_;
  Seconds timeout_;
  std::string token_;
  int version_ = 0;
};

// When a JSON Web Token expires; zero if it does not say.
Time expiry_of(std::string_view token);

}  // namespace fascicle::slurm
