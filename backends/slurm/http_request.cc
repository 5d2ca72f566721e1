// http-request METHOD URL SECONDS [CA_FILE]: one exchange, in a program of its own so that nothing else loads
// libcurl. Stdin holds header lines, an empty line and the body, which keeps tokens off the command line.
// Stdout gets the body and then a line with the status.
#include <curl/curl.h>

#include <cstdio>

#include "backends/slurm/http_request.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace fascicle::slurm {
namespace {

int exchange(const Strings& words) {
  if (words.size() < 3 || !parse_integer(words[2])) fail_usage("expected METHOD URL SECONDS [CA_FILE]");
  const std::string input = read_file("/dev/stdin", kAnySize);
  const std::size_t gap = input.find("\n\n");
  if (gap == std::string::npos) fail_usage("expected header lines and an empty line on stdin");
  curl_slist* headers = nullptr;
  for (const std::string_view line : split_lines(std::string_view(input).substr(0, gap)))
    headers = curl_slist_append(headers, std::string(line).c_str());

  CURL* curl = curl_easy_init();
  std::string cause(CURL_ERROR_SIZE, '\0');
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, words[0].c_str());
  curl_easy_setopt(curl, CURLOPT_URL, words[1].c_str());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, static_cast<long>(*parse_integer(words[2])));
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  // A login node's proxy leads out of the cluster, and has no business with its tokens.
  curl_easy_setopt(curl, CURLOPT_NOPROXY, "*");
  if (words.size() > 3) curl_easy_setopt(curl, CURLOPT_CAINFO, words[3].c_str());
  if (gap + 2 < input.size()) curl_easy_setopt(curl, CURLOPT_POSTFIELDS, input.c_str() + gap + 2);

  const CURLcode result = curl_easy_perform(curl);
  long status = 0, bytes_sent = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_REQUEST_SIZE, &bytes_sent);
  curl_easy_cleanup(curl);
  curl_slist_free_all(headers);
  if (result != CURLE_OK) {
    throw Error(cause.front() != '\0' ? cause.c_str() : curl_easy_strerror(result),
                bytes_sent > 0 ? kSentButUnanswered : kExitFailure);
  }
  std::printf("\n%ld", status);
  return 0;
}

}  // namespace
}  // namespace fascicle::slurm

int main(int argc, char** argv) {
  return fascicle::report_errors("http-request", [&] {
    return fascicle::slurm::exchange({argv + 1, argv + argc});
  });
}
