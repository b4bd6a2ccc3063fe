#include "open/type_loader.h"

#include <algorithm>
#include <bit>

#include "btf/view.h"
#include "ctf/view.h"
#include "object/archive.h"
#include "open/btf_input.h"
#include "open/listed_types.h"
#include "support/parallel.h"
#include "symbols/every_symbol.h"
#include "types/dedup/graph_unit.h"

namespace symtype {
namespace {

/// Each thread learns the common types anew, which takes about as long as reading this much.
constexpr uint64_t kBytesPerWorker = 4 << 20;

}  // namespace

TypeLoader::TypeLoader(std::span<const std::string> paths, Options options)
    : options_(std::move(options)), finder_(options_.debug_roots) {
    for (const std::string& path : paths) add_file(open_file(path));
    read_all();
}

TypeLoader::TypeLoader(const Blob& image, Options options)
    : options_(std::move(options)), finder_(options_.debug_roots) {
    add_file(image);
    read_all();
}

void TypeLoader::read_all() {
    if (inputs_.empty() && !first_refusal_.empty()) throw Error(first_refusal_);
    // kbuild's base is always right, and a module cannot spare the search.
    if (const auto& base = options_.base; base && !options_.dwarf_only) {
        agree_on({base->order(), btf::size_of_long(*base).value_or(0)}, base->origin().file);
    }
    if (auto& layouts = options_.layouts) {
        if (layouts->only_first) options_.jobs = 1;
        layouts->file_is_alone = inputs_.size() == 1;
    }
    const auto workers = static_cast<unsigned>(
        std::clamp<uint64_t>(total_size_ / kBytesPerWorker, 1, std::clamp(options_.jobs, 1U, kMaxWorkers)));
    // Distinct types grow about as the square root of the DWARF: 160,000 for a kernel, 7,000 for a module.
    // An exact root would have each run load libm.
    const size_t expected_types = size_t{10} << (std::bit_width(total_size_ / workers) / 2);
    deduplicator_.emplace(Deduplicator::Options{workers, options_.prepare, expected_types});

    // A large file has units enough for all the workers. Small files get one worker each.
    std::vector<uint32_t> small;
    for (uint32_t index = 0; index < inputs_.size(); ++index) {
        if (sizes_[index] < 2 * kBytesPerWorker) {
            small.push_back(index);
        } else {
            read(index, deduplicator_->workers());
            deduplicator_->flush();
        }
    }
    parallel_for(small.size(), workers,
                 [&](size_t index, unsigned worker) { read(small[index], {worker, 1}); });
}

void TypeLoader::add_file(const Blob& image) {
    const std::string& path = image.origin().file;
    const size_t earlier = inputs_.size();
    std::string why_not = "no member has DWARF, BTF or CTF";
    if (!object::is_archive(image)) {
        why_not = open_image(image);
    } else {
        for (Blob& member : object::archive_members(image)) {
            // Archives also hold other things, such as Rust's metadata.
            if (object::ElfFile::recognises(member)) open_image(std::move(member));
        }
    }
    if (inputs_.size() > earlier || options_.dwarf_only || !first_refusal_.empty()) return;
    first_refusal_ = fmt::format("{}: has no type information: {}", path, why_not);
    if (!options_.is_link) throw Error(first_refusal_);
}

std::string TypeLoader::open_image(Blob image) {
    Input input{std::move(image), {}, nullptr, {}};
    uint64_t size = input.image.size();
    if (object::ElfFile::recognises(input.image)) {
        const auto elf = std::make_shared<const object::ElfFile>(input.image);
        auto [debug, why_not] = dwarf::unit_bytes(*elf) != 0 ? object::DebugFileFinder::Result{elf, {}}
                                                             : finder_.find_separate(*elf);
        if (options_.prefers_ctf && ctf::Archive::is_in(*elf)) debug = nullptr;
        if (debug && dwarf::unit_bytes(*debug) == 0)
            why_not =
                fmt::format("its debug file, {}, has no DWARF either", std::exchange(debug, nullptr)->name());
        input.is_ctf = !debug && !has_btf(*elf) && ctf::Archive::is_in(*elf);
        if (!debug && (options_.dwarf_only || (!has_btf(*elf) && !input.is_ctf))) {
            return fmt::format("no DWARF, BTF or CTF{}{}; was it compiled with -g?",
                               why_not.empty() ? "" : ", and ", why_not);
        }
        input.files = {elf, debug};
        const object::Section* compact =
            elf->find_section(input.is_ctf ? ctf::kSectionName : btf::kSectionName);
        size = debug ? dwarf::unit_bytes(*debug) : compact != nullptr ? compact->size : 0;
        agree_on({elf->order(), elf->encoding().word_size}, elf->name());
    } else if (btf::File::recognises(input.image)) {
        if (options_.dwarf_only) return "no DWARF";
        const uint8_t word_size =
            btf::File::is_split(input.image) ? 0 : btf::size_of_long(btf::File(input.image)).value_or(0);
        agree_on({btf::File::order_of(input.image), word_size}, input.image.origin().file);
    } else if (ctf::Archive::recognises(input.image)) {
        if (options_.dwarf_only) return "no DWARF";
        input.is_ctf = true;
        agree_on(ctf::View(open_ctf(input.image)).target(), input.image.origin().file);
    } else {
        fail(input.image.origin().file, "{}",
             input.image.empty() ? "the file is empty" : "not an ELF file, XCOFF, an archive, BTF or CTF");
    }
    sizes_.push_back(size);
    total_size_ += size;
    inputs_.push_back(std::move(input));
    return {};
}

/// A pointer size of zero is not known, and agrees with any.
void TypeLoader::agree_on(Target target, const std::string& file) {
    if (!target_) target_.emplace(target, file);
    auto& [first, first_file] = *target_;
    if (first.order != target.order) fail(file, "its byte order is not that of {}", first_file);
    if (first.pointer_size == 0) target_.emplace(target, file);
    if (target.pointer_size != 0 && target.pointer_size != first.pointer_size) {
        fail(file, "it is {}-bit, but {} is {}-bit", target.pointer_size * 8, first_file,
             first.pointer_size * 8);
    }
}

void TypeLoader::read(uint32_t index, Workers workers) {
    Input& input = inputs_[index];
    if (input.is_ctf) return read_ctf(index, workers.first);
    if (!input.files.debug) return read_btf(index, workers.first);
    dwarf::Options options;
    options.wants_language = options_.wants_language;
    options.layouts = options_.layouts;
    options.finder = finder_;
    if (options_.on_progress)
        options.on_progress = [this](uint64_t bytes) { options_.on_progress(done_ += bytes, total_size_); };
    input.policy = options_.make_policy(input.files);
    input.policy->configure(options);
    input.dwarf = dwarf::read_dwarf(input.files.debug, input.files.program->name(), options, *deduplicator_,
                                    workers, index);
    if (inputs_.size() > 1) input.files.debug->image().evict();
}

void TypeLoader::read_btf(uint32_t index, unsigned worker) {
    uint32_t unit = 0;
    const auto files = open_all_btf(inputs_[index].image, options_.base);
    for (const auto& file : files) {
        file->check_rewritable();
        file->check_references();
    }
    if (options_.is_link) {
        inputs_[index].dwarf = read_btf_symbols(files, {*deduplicator_, worker, index});
        return;
    }
    for (const auto& file : files) {
        copy_to_unit(btf::View(file), TypeId{file->first_id()}, deduplicator_->begin_unit(worker),
                     file->origin());
        deduplicator_->end_unit(worker, {index, unit++}, file->origin());
    }
}

void TypeLoader::read_ctf(uint32_t index, unsigned worker) {
    Input& input = inputs_[index];
    const auto& elf = input.files.program;
    input.policy = listed_symbols_policy(elf);
    input.dwarf = read_ctf_symbols(elf ? std::make_shared<const ctf::Archive>(elf) : open_ctf(input.image),
                                   {*deduplicator_, worker, index}, !options_.is_link);
    input.image.evict();
}

bool TypeLoader::has_types() const {
    return std::ranges::any_of(
        inputs_, [](const Input& input) { return !input.files.debug || input.dwarf.has_units; });
}

Deduplicator::Result TypeLoader::finish(const Deduplicator::FinishOptions& options) {
    Deduplicator::Result result = deduplicator_->finish(options);
    if (target_) result.graph.built_for = target_->first;
    if (result.graph.built_for.pointer_size == 0) {
        result.graph.built_for = btf::View(open_btf(inputs_.front().image, options_.base)).target();
    }
    std::vector<size_t> next(inputs_.size());
    for (const Deduplicator::UnitResult& unit : result.units) {
        for (const Deduplicator::SymbolType symbol : unit.symbols) {
            Definition& definition = inputs_[unit.key.input].dwarf.definitions[next[unit.key.input]++];
            definition.name = symbol.name;
            definition.type = symbol.type;
        }
    }
    return result;
}

}  // namespace symtype
