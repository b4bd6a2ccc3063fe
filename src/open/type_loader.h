#pragma once

#include <atomic>

#include "btf/file.h"
#include "symbols/policy.h"

namespace symtype {

/// Reads the DWARF, BTF or CTF of any number of files, objects and archives into one deduplicated graph.
class TypeLoader {
public:
    /// The most threads that ever repay their tables.
    static constexpr unsigned kMaxWorkers = 16;

    struct Options {
        unsigned jobs = 1;
        /// Makes the policy for each file that has DWARF. Called from several threads.
        std::function<std::unique_ptr<SymbolPolicy>(const ObjectFiles&)> make_policy;
        /// See Deduplicator::Options::prepare.
        std::function<void(Unit&)> prepare;
        std::function<bool(dwarf::Language)> wants_language;
        std::optional<dwarf::LayoutQuery> layouts;
        /// Told how many bytes of about how many are done. Called from several threads.
        std::function<void(uint64_t done, uint64_t total)> on_progress;
        std::vector<std::string> debug_roots;
        /// What split BTF among the inputs rests on.
        std::shared_ptr<const btf::File> base;
        /// Pass over files that have no DWARF, in place of reading their BTF or refusing them.
        bool dwarf_only = false;
        /// Read a file's CTF even if it has DWARF.
        bool prefers_ctf = false;
        /// The inputs are those of a link, whose symbols the caller binds. Some may have no types, and BTF's
        /// functions and variables come back as definitions.
        bool is_link = false;
    };

    /// One ELF, BTF or CTF file; each member of an archive is one. Its index is UnitKey::input.
    struct Input {
        Blob image;
        ObjectFiles files;  ///< `debug` is null without DWARF, and `program` too for a raw file.
        std::unique_ptr<SymbolPolicy> policy;
        dwarf::FileResult dwarf;  ///< Or the same account of its CTF.
        bool is_ctf = false;
    };

    /// Reads all the files. Throws if one has no type information; for an archive, if no member has.
    TypeLoader(std::span<const std::string> paths, Options options);
    /// The same for one file that is open already.
    TypeLoader(const Blob& image, Options options);

    [[nodiscard]] std::span<const Input> inputs() const { return inputs_; }
    /// False if, with `dwarf_only`, there was nothing to read.
    [[nodiscard]] bool has_types() const;

    /// Zero if no input tells.
    [[nodiscard]] uint8_t word_size() const { return target_ ? target_->first.pointer_size : 0; }

    /// Builds the graph, and points the inputs' definitions at its names and types. May be called again.
    Deduplicator::Result finish(const Deduplicator::FinishOptions& options);

private:
    void add_file(const Blob& image);
    void read_all();
    /// Returns why the file has no types, or nothing.
    std::string open_image(Blob image);
    void agree_on(Target target, const std::string& file);
    void read(uint32_t index, Workers workers);
    void read_btf(uint32_t index, unsigned worker);
    void read_ctf(uint32_t index, unsigned worker);

    Options options_;
    object::DebugFileFinder finder_;
    std::vector<Input> inputs_;
    std::vector<uint64_t> sizes_;  ///< By input: about how many bytes there are to read.
    std::string first_refusal_;    ///< For a link: why the first file without types has none.
    uint64_t total_size_ = 0;
    std::atomic<uint64_t> done_ = 0;
    std::optional<std::pair<Target, std::string>> target_;  ///< With the file that set it.
    std::optional<Deduplicator> deduplicator_;
};

}  // namespace symtype
