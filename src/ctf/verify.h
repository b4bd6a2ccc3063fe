#pragma once

#include <string>

#include "ctf/view.h"

namespace symtype::ctf {

/// What is wrong with an archive that could be opened, or shows that it was made for another file.
/// Each text names its place.
std::vector<std::string> verify(const View& view);

}  // namespace symtype::ctf
