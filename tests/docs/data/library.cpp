#include <cstdio>
#include <symtype/symtype.hpp>

int main() {
#include "read.inc"
#include "build.inc"
}
