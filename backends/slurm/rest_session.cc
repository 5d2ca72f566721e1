#include "backends/slurm/rest_session.h"

#include "backends/batch/client.h"
#include "backends/batch/words.h"
#include "backends/slurm/http_request.h"
#include "support/error.h"
#include "support/host.h"

namespace fascicle::slurm {
namespace {

constexpr std::string_view kBase64Url = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

std::string from_base64url(std::string_view text) {
  std::string bytes;
  unsigned bits = 0, count = 0;
  for (const char letter : text.substr(0, text.find_first_not_of(kBase64Url))) {
    bits = bits << 6 | kBase64Url.find(letter);
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

bool expires_within(std::string_view token, Time seconds) {
  const Time expiry = expiry_of(token);
  return expiry > 0 && expiry <= wall_time() + seconds;
}

// The last word, since scontrol prints "SLURM_JWT=TOKEN". No message may show the output.
std::string token_from(const std::string& command, Seconds timeout) {
  // A token that has expired would be used to ask for the next.
  Command shell{{"/bin/sh", "-c", command}};
  shell.environment.erase("SLURM_JWT");
  const Captured call = capture(shell, timeout);
  const auto words = split_words(call.out, " \t\r\n=");
  if (call.timed_out) fail("the site file's token_command did not end within {}", format_duration(timeout));
  if (call.status != 0 || words.empty())
    fail("the site file's token_command gave no token (exit status {}): {}", call.status,
         last_lines(call.err, 1));
  return std::string(words.back());
}

}  // namespace

Time expiry_of(std::string_view token) {
  const std::string claims = from_base64url(token.substr(token.find('.') + 1));
  const auto words = split_words(claims, " \t\n{}:,");
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    if (words[i] == "\"exp\"") return parse_real(words[i + 1]).value_or(0);
  }
  return 0;
}

RestSession::RestSession(SiteFile::Rest settings, Seconds timeout)
    : settings_(std::move(settings)), timeout_(timeout) {
  while (settings_.url.ends_with('/')) settings_.url.pop_back();
}

std::string RestSession::name() const { return "slurmrestd at " + printable(settings_.url); }

// Slurm 22.05 answers an expired token as it does a broken connection, so we look at the date ourselves.
const std::string& RestSession::token() {
  constexpr Time kRenewAhead = 10;
  const bool renewable = !settings_.token_command.empty();
  if (token_.empty() || expires_within(token_, kRenewAhead)) {
    token_ = renewable ? token_from(settings_.token_command, timeout_)
                       : std::string(trim(environment_value("SLURM_JWT").value_or("")));
  }
  const char* const remedy = renewable
                                 ? "check the site file's token_command"
                                 : "set token_command under wf.slurmrestd in the site file, or SLURM_JWT";
  if (token_.empty() || token_.find_first_not_of(std::string(kBase64Url) + ".=") != std::string::npos)
    fail("there is no token for {}; {}", name(), remedy);
  if (expires_within(token_, 0))
    fail("the token for {} expired at {}; {}", name(), format_time(expiry_of(token_)), remedy);
  return token_;
}

Reply RestSession::exchange(const char* method, const std::string& path, std::string_view body) {
  if (!settings_.url.starts_with("http://") && !settings_.url.starts_with("https://"))
    fail("the address of {} must start with https:// or http://", name());
  Strings words = {install_prefix() / "libexec/fascicle/http-request", method, settings_.url + path,
                   std::to_string(timeout_)};
  if (!settings_.ca_file.empty()) words.push_back(settings_.ca_file);
  const std::string request = fmt::format(
      "X-SLURM-USER-NAME: {}\nX-SLURM-USER-TOKEN: {}\nContent-Type: application/json\nExpect:\n\n{}",
      batch::user_name(), token(), body);
  // It keeps the time itself, and knows whether anything was sent.
  Captured call = capture({words}, timeout_ + 5, request);
  if (!call.succeeded()) {
    const std::string cause = last_lines(call.err, 1);
    return {.sent = call.status >= kSentButUnanswered, .body = cause.substr(cause.find(' ') + 1)};
  }
  const std::size_t last_line = call.out.rfind('\n');
  const auto status = static_cast<int>(parse_integer(call.out.substr(last_line + 1)).value_or(0));
  call.out.resize(last_line);
  return {.status = status, .body = std::move(call.out)};
}

int RestSession::version() {
  constexpr int kNotFound = 404;
  if (version_ != 0) return version_;
  // A release serves three or four versions. The first three here cover every release from 22.05 to 26.05.
  for (const int version : {42, 40, 38, 44, 43, 41, 39}) {
    const Reply reply = exchange("GET", fmt::format("/slurm/v0.0.{}/ping", version), {});
    if (reply.status == kNotFound) continue;
    if (reply.status == 0) fail("cannot reach {}: {}", name(), reply.body);
    if (reply.status == 401)
      fail("{} does not accept the token; it may have expired, or be another cluster's", name());
    if (!trim(reply.body).starts_with('{'))
      fail("cannot use {}: HTTP status {}, {}", name(), reply.status, printable(reply.body.substr(0, 200)));
    if (!batch::mentions(reply.body, {"\"UP\""}))
      fail("{} cannot reach Slurm's controller, which is down or does not accept the token", name());
    return version_ = version;
  }
  fail("{} serves no version of the API from v0.0.38 to v0.0.44; check the address", name());
}

Reply RestSession::call(const char* method, std::string_view service, std::string_view path,
                        std::string_view body) {
  return exchange(method, fmt::format("/{}/v0.0.{}/{}", service, version(), path), body);
}

}  // namespace fascicle::slurm
