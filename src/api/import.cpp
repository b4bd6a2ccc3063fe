#include <cstring>

#include "import/process/slots.h"
#include <symtype/import.h>

namespace {

int bind_and_report(const char* object, std::span<symtype_slot* const> slots, char** message) {
    const auto finish = [&](int status, const char* text) {
        if (message != nullptr) *message = status == SYMTYPE_IMPORT_OK ? nullptr : strdup(text);
        return status;
    };
    try {
        const std::string refusals = symtype::imports::bind_slots(object, slots);
        return finish(refusals.empty() ? SYMTYPE_IMPORT_OK : SYMTYPE_IMPORT_REFUSED, refusals.c_str());
    } catch (const std::exception& error) {
        return finish(SYMTYPE_IMPORT_FAILED, error.what());
    }
}

}  // namespace

int symtype_import(const char* object, symtype_slot* slot, char** message) {
    return bind_and_report(object, {&slot, 1}, message);
}

int symtype_import_table(const char* object, symtype_slot* const* table, char** message) {
    size_t count = 0;
    while (table[count] != nullptr) ++count;
    return bind_and_report(object, {table, count}, message);
}

void symtype_import_release(symtype_slot* slot) { symtype::imports::release_slot(*slot); }
