#pragma once

#include "support/text_output.h"

namespace symtype {

/// Writes JSON straight to an output, so that a whole kernel needs no document in memory.
/// Elements of the outermost array stand one on a line. Bytes that are not UTF-8 become U+FFFD.
class JsonWriter {
public:
    explicit JsonWriter(TextOutput& out) : out_(out) {}

    /// `fill()` writes the fields or the elements.
    void object(auto fill) {
        open('{');
        fill();
        close('}');
    }
    void array(auto fill) {
        open('[');
        ++arrays_;
        fill();
        if (--arrays_ == 0 && !first_) out_ << '\n';
        close(']');
    }

    /// `name` needs no escapes.
    JsonWriter& key(std::string_view name) {
        if (!first_) out_ << ',';
        out_ << '"' << name << "\":";
        after_key_ = true;
        return *this;
    }
    void value(std::string_view text);
    template <std::integral Number>
    void value(Number number) {
        start_value();
        if constexpr (std::same_as<Number, bool>) {
            out_ << (number ? "true" : "false");
        } else {
            out_ << number;
        }
    }
    void null() {
        start_value();
        out_ << "null";
    }
    void field(std::string_view name, const auto& content) { key(name).value(content); }

private:
    void start_value() {
        if (!std::exchange(after_key_, false) && depth_ != 0) {
            if (!first_) out_ << ',';
            if (arrays_ == 1) out_ << '\n';
        }
        first_ = false;
    }
    void open(char bracket) {
        start_value();
        out_ << bracket;
        ++depth_;
        first_ = true;
    }
    void close(char bracket) {
        out_ << bracket;
        first_ = false;
        if (--depth_ == 0) out_ << '\n';
    }

    TextOutput& out_;
    unsigned depth_ = 0;
    unsigned arrays_ = 0;
    bool first_ = true;
    bool after_key_ = false;
};

}  // namespace symtype
