#include "engine/site/site_file.h"

namespace fascicle {

SiteFile load_site_file() { return {}; }

}  // namespace fascicle
