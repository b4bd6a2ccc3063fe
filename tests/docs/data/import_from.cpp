#include <cstdio>
#include <symtype/import.h>

extern "C" char *_itoa_word(unsigned long value, char *end, unsigned base, int upper_case);
SYMTYPE_IMPORT(_itoa_word);

int main() {
    char text[32] = "";
#include "import.inc"
    puts(text + 27);
}
