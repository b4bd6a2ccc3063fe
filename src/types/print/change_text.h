#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "types/compare/change.h"
#include "types/compare/side.h"
#include "types/print/declaration.h"

namespace symtype {

std::string_view impact_name(Impact impact);
std::string_view likeness_name(Likeness likeness);
/// Such as "member-added".
std::string_view change_name(ChangeKind kind);

/// Spells the types of one side, however deep they are.
class SidePrinter {
public:
    explicit SidePrinter(const Side& side) : printer_(side.graph(), side.place()) {}

    /// As DeclarationPrinter does. A type past its limits, or of absurd length, is cut short.
    std::string operator()(TypeId type, std::string_view name = {});

private:
    DeclarationPrinter printer_;
    /// Such types are slow to spell, and one may be wanted any number of times.
    boost::unordered_flat_map<TypeId, std::string> cut_short_;
};

/// Puts changes into words, on one line each and safe for a terminal.
class ChangePrinter {
public:
    /// The sides must outlive this.
    ChangePrinter(const Side& old_side, const Side& new_side) : before(old_side), after(new_side) {}

    std::string operator()(const Change& change);

    SidePrinter before;
    SidePrinter after;

private:
    std::string types(const Change& change);
};

/// "tcp_close(sk) -> struct sock.sk_socket -> struct socket", ending in the finding itself.
std::string path_text(const Finding& finding);

}  // namespace symtype
