#include "open/btf_source.h"

#include <algorithm>

#include "btf/base_check.h"
#include "btf/distill.h"
#include "btf/raw_dump.h"
#include "btf/view.h"
#include "kernel/image.h"
#include "open/btf_base.h"
#include "open/loaded_source.h"

namespace symtype {
namespace {

class BtfSource final : public TypeSource {
public:
    BtfSource(std::shared_ptr<const btf::File> file, std::optional<uint8_t> pointer_size)
        : view_(std::make_shared<const btf::View>(std::move(file), pointer_size)) {}

    [[nodiscard]] std::string_view format() const override { return "BTF"; }
    std::shared_ptr<const TypeGraph> graph() override { return view_; }
    [[nodiscard]] TypeId first_own_type() const override { return TypeId{view_->file().first_id()}; }
    void dump_raw(std::span<const TypeId> types, TextOutput& out) override {
        btf::write_raw_dump(view_->file(), types, out);
    }

private:
    std::shared_ptr<const btf::View> view_;
};

std::optional<uint8_t> pointer_size_of(const Blob& image) {
    if (!object::ElfFile::recognises(image)) return std::nullopt;
    return object::ElfFile(image).encoding().word_size;
}

btf::Rules rules_for(const Blob& image, const btf::View& view) {
    if (object::ElfFile::recognises(image) && object::ElfFile(image).machine() == EM_BPF)
        return btf::Rules::Object;
    const bool is_kernel = view.file().base() || !view.select({Kind::Function}, "start_kernel").empty();
    return is_kernel ? btf::Rules::Kernel : btf::Rules::Loaded;
}

}  // namespace

bool holds_btf(const Blob& image) {
    return object::ElfFile::recognises(image) ? has_btf(object::ElfFile(image))
                                              : btf::File::recognises(image) || kernel::is_flat_image(image);
}

std::unique_ptr<TypeSource> open_btf_source(const Blob& image, const OpenOptions& options) {
    const BtfSections sections = find_btf_sections(image);
    const bool distilled = !sections.distilled_base.empty();
    BtfBase base;
    if (distilled ? !options.keep_distilled || !options.bases.empty() : btf::File::is_split(sections.btf)) {
        base = find_btf_base(image, sections, options.bases);
        if (!base.file && !distilled) throw MissingBase(image);
        if (!base.mismatch.empty())
            fail(image.origin().file, "not made for this base, {}: {}", base.file->origin().file,
                 base.mismatch);
    }
    auto files = distilled ? std::vector{open_btf(image, base.file)} : open_all_btf(image, base.file);
    // A linker that knows nothing of BTF leaves that of each object, and these need merging.
    if (files.size() > 1) return open_loaded_source(sections.btf, {}, options, "BTF");
    return std::make_unique<BtfSource>(std::move(files.front()), pointer_size_of(image));
}

BtfVerdict verify_btf(const Blob& image, std::span<const std::string> bases,
                      std::optional<btf::Rules> rules) {
    const BtfSections sections = find_btf_sections(image);
    const bool distilled = !sections.distilled_base.empty();
    BtfVerdict verdict;
    const auto passes = [&](auto step) {
        try {
            step();
        } catch (const Error& error) {
            // The caller names the file.
            std::string_view text = error.what();
            if (text.starts_with(image.origin().file + ": "))
                text.remove_prefix(image.origin().file.size() + 2);
            verdict.problems.push_back({0, std::string(text)});
        }
        return verdict.problems.empty();
    };
    bool split = false;
    if (!passes([&] { split = btf::File::is_split(sections.btf); })) return verdict;
    const BtfBase base = split ? find_btf_base(image, sections, bases) : BtfBase();
    if (split && !base.file && !distilled) throw MissingBase(image);
    if (split)
        verdict.base = base.file ? base.file->origin().file : sections.distilled_base.origin().describe();

    std::shared_ptr<const btf::File> file;
    const auto open = [&] {
        file = std::make_shared<const btf::File>(
            sections.btf, distilled ? std::make_shared<const btf::File>(sections.distilled_base) : base.file);
    };
    if (!passes(open)) return verdict;
    verdict.type_count = file->end_id() - file->first_id();
    const std::string mismatch =
        !split || !base.mismatch.empty() ? base.mismatch : btf::find_base_mismatch(*file).value_or("");
    if (!mismatch.empty()) {
        verdict.problems.push_back(
            {0, fmt::format("corrupt, or not made for this base, {}: {}", verdict.base, mismatch)});
        return verdict;
    }
    std::optional<btf::View> view;
    const bool readable = passes([&] { view.emplace(file, pointer_size_of(image)); });
    verdict.rules = rules ? *rules : readable ? rules_for(image, *view) : btf::Rules::Loaded;
    const uint8_t pointer_size = readable ? view->target().pointer_size : 8;
    if (split || !object::ElfFile::recognises(image)) {
        verdict.problems = btf::verify(*file, sections.btf, verdict.rules, pointer_size);
    } else {
        // A section may be padded, and may hold the BTF of several objects.
        verdict.problems.clear();
        verdict.type_count = 0;
        passes([&] {
            for (const auto& part : open_all_btf(image, nullptr)) {
                verdict.type_count += part->end_id() - 1;
                std::ranges::move(btf::verify(*part, part->stored(), verdict.rules, pointer_size),
                                  std::back_inserter(verdict.problems));
            }
        });
    }
    if (verdict.problems.empty() && distilled && base.file) passes([&] { btf::relocate(*file, base.file); });
    return verdict;
}

}  // namespace symtype
