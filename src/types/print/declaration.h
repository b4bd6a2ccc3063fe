#pragma once

#include "types/print/declarator.h"

namespace symtype {

/// Spells types for people: on one line, with the names that the file has, safe for a terminal.
/// A struct without a name is "struct {...}".
class DeclarationPrinter {
public:
    /// `place` names the file in errors. It and the graph must outlive this.
    DeclarationPrinter(const TypeGraph& graph, std::string_view place);
    DeclarationPrinter(const DeclarationPrinter&) = delete;
    DeclarationPrinter& operator=(const DeclarationPrinter&) = delete;
    ~DeclarationPrinter();

    /// "int (*name)(void)", or without a name "int (*)(void)". A Function or Variable node brings its own.
    std::string operator()(TypeId type, std::string_view name = {});

private:
    class Writer;

    std::string text_;
    TextOutput out_{text_};
    std::unique_ptr<Writer> writer_;
};

}  // namespace symtype
