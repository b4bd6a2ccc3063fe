#include "types/print/declaration.h"

#include "support/printable.h"

namespace symtype {

class DeclarationPrinter::Writer final : public DeclaratorWriter {
public:
    using DeclaratorWriter::DeclaratorWriter;

    void write(TypeId id, std::string_view name) {
        const Type type = graph().type(id);
        limit().restart();
        if (!type.is_declaration()) return write_declaration(id, name, 0);
        write_declaration(type.target, name.empty() ? graph().name(type.name) : name, 0);
    }

private:
    void write_specifier(TypeId /*id*/, const Type& type, unsigned depth) override {
        if (type.is_tagged()) out() << kind_name(type.kind) << ' ';
        if (type.kind == Kind::Void) {
            out() << "void";
        } else if (type.kind == Kind::Unknown) {
            out() << "<unknown kind " << type.detail << '>';
        } else if (type.kind == Kind::MemberPointer) {
            out() << "<member pointer to ";
            write_declaration(type.target, {}, depth + 1);
            out() << '>';
        } else {
            out() << (type.named() ? graph().name(type.name) : "{...}");
        }
    }

    void write_name(std::string_view name) override { out() << name; }
};

DeclarationPrinter::DeclarationPrinter(const TypeGraph& graph, std::string_view place)
    : writer_(std::make_unique<Writer>(graph, out_, false, place)) {}

DeclarationPrinter::~DeclarationPrinter() = default;

std::string DeclarationPrinter::operator()(TypeId type, std::string_view name) {
    out_.flush();  // what a call that threw has left
    text_.clear();
    writer_->write(type, name);
    out_.flush();
    return printable(text_);
}

}  // namespace symtype
