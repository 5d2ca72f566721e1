// Debian has no static fmt. Naming these functions compiles them in, so the shared library is not needed.
#include <fmt/format.h>

namespace fascicle {

std::string (*fmt_format)(fmt::string_view, fmt::format_args) = fmt::vformat;
void (*fmt_print)(fmt::string_view, fmt::format_args) = fmt::vprint;
void (*fmt_print_to)(std::FILE*, fmt::string_view, fmt::format_args) = fmt::vprint;

}  // namespace fascicle
