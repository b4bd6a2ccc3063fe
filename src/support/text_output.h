#pragma once

#include <charconv>
#include <concepts>
#include <cstring>
#include <fmt/format.h>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace symtype {

/// Collects text in a small buffer that stays in the cache, and hands it on in pieces.
/// A dump is millions of short writes, so each is one comparison and a copy.
class TextOutput {
public:
    using Sink = std::function<void(std::string_view)>;

    explicit TextOutput(Sink sink) : sink_(std::move(sink)) {}
    /// Appends to a string, which must outlive this.
    explicit TextOutput(std::string& target) : sink_([&target](std::string_view text) { target += text; }) {}
    TextOutput(const TextOutput&) = delete;
    TextOutput& operator=(const TextOutput&) = delete;

    [[gnu::always_inline]] TextOutput& operator<<(std::string_view text) {
        if (text.size() > room()) [[unlikely]]
            return write_long(text);
        at_ = std::copy(text.begin(), text.end(), at_);
        return *this;
    }
    [[gnu::always_inline]] TextOutput& operator<<(char letter) {
        if (room() == 0) [[unlikely]]
            flush();
        *at_++ = letter;
        return *this;
    }
    template <std::integral Number>
    TextOutput& operator<<(Number number) {
        constexpr size_t kLongest = 20;
        if (room() < kLongest) [[unlikely]]
            flush();
        at_ = std::to_chars(at_, at_ + kLongest, number).ptr;
        return *this;
    }
    template <typename... Args>
    void print(fmt::format_string<Args...> text, Args&&... arguments) {
        *this << fmt::format(text, std::forward<Args>(arguments)...);
    }

    /// Hands on what is buffered. The destructor does not, since a sink may throw.
    void flush() {
        const char* end = std::exchange(at_, buffer_.get());
        sink_({buffer_.get(), end});
    }

private:
    static constexpr size_t kCapacity = 64 << 10;

    [[nodiscard]] size_t room() const { return static_cast<size_t>(end_ - at_); }
    [[gnu::noinline]] TextOutput& write_long(std::string_view text) {
        flush();
        sink_(text);
        return *this;
    }

    Sink sink_;
    std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kCapacity);
    char* at_ = buffer_.get();
    char* end_ = at_ + kCapacity;
};

}  // namespace symtype
