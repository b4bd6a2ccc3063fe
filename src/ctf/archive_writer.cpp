#include "ctf/archive_writer.h"

#include <map>

#include "support/compress.h"
#include "support/parallel.h"

namespace symtype::ctf {
namespace {

/// Below this, inflating costs a reader more than the bytes do. GNU ld draws the line at the same place.
constexpr size_t kMinCompressedSize = 4096;
/// A thread repays itself from about this many types on.
constexpr size_t kTypesPerWorker = 20000;

struct StoredDict {
    const DictPlan* plan;
    std::string_view unit_name;
    std::vector<uint8_t> bytes{};
    uint64_t offset = 0;
};

void compress(std::vector<uint8_t>& dict, Deflater& deflater) {
    constexpr size_t kFlagsOffset = 3;
    if (dict.size() < kMinCompressedSize) return;
    std::vector<uint8_t> packed(dict.begin(), dict.begin() + kHeaderSize);
    packed[kFlagsOffset] |= kCompressed;
    deflater.append_zlib(Bytes(dict).subspan(kHeaderSize), packed);
    packed.shrink_to_fit();
    dict = std::move(packed);
}

/// By name, the index of each dict.
std::map<std::string, size_t> name_dicts(std::span<const StoredDict> dicts, const std::string& parent_name) {
    std::map<std::string, size_t> names{{parent_name, 0}};
    std::map<std::string_view, unsigned> repeats;
    for (size_t index = 1; index < dicts.size(); ++index) {
        const std::string_view wanted = dicts[index].unit_name;
        for (std::string name(wanted); !names.emplace(name, index).second;)
            name = fmt::format("{}#{}", wanted, repeats[wanted]++);
    }
    return names;
}

std::vector<uint8_t> join(std::span<StoredDict> dicts, const std::string& parent_name, Target target) {
    std::vector<uint8_t> out;
    const auto put = [&](uint64_t word) { append_sized(out, 8, word, ByteOrder::Little); };
    const uint64_t dicts_offset = kArchiveHeaderSize + dicts.size() * kArchiveEntrySize;
    uint64_t dicts_size = 0;
    for (StoredDict& dict : dicts)
        dict.offset = std::exchange(dicts_size, dicts_size + 8 + align_up(dict.bytes.size(), 8));
    for (const uint64_t word : {kArchiveMagic, target.pointer_size == 4 ? kModelIlp32 : kModelLp64,
                                uint64_t{dicts.size()}, dicts_offset + dicts_size, dicts_offset}) {
        put(word);
    }
    std::string names;
    for (const auto& [name, index] : name_dicts(dicts, parent_name)) {
        put(names.size());
        put(dicts[index].offset);
        names.append(name).push_back('\0');
    }
    out.reserve(dicts_offset + dicts_size + names.size());
    for (const StoredDict& dict : dicts) {
        put(dict.bytes.size() + 8);  // libctf counts the length's own bytes
        out.insert(out.end(), dict.bytes.begin(), dict.bytes.end());
        out.resize(align_up(out.size(), 8));
    }
    out.insert(out.end(), names.begin(), names.end());
    return out;
}

}  // namespace

std::vector<uint8_t> write_archive(const DictWriter& writer, const Placement& placement, Target target,
                                   const ArchiveOptions& options) {
    std::vector<StoredDict> dicts{{&placement.parent, {}}};
    size_t types = placement.parent.types.size();
    for (size_t child = 0; child < placement.children.size(); ++child) {
        if (!placement.children[child].empty())
            dicts.push_back({&placement.children[child], options.child_names[child]});
        types += placement.children[child].types.size();
    }
    std::vector<Deflater> deflaters(
        std::clamp<size_t>(types / kTypesPerWorker, 1, std::max(options.jobs, 1U)));
    parallel_for(dicts.size(), static_cast<unsigned>(deflaters.size()), [&](size_t index, unsigned worker) {
        StoredDict& dict = dicts[index];
        dict.bytes =
            writer.write(*dict.plan, index == 0 ? std::string_view() : options.parent_name, dict.unit_name);
        if (!options.uncompressed) compress(dict.bytes, deflaters[worker]);
    });
    return dicts.size() == 1 ? std::move(dicts.front().bytes) : join(dicts, options.parent_name, target);
}

}  // namespace symtype::ctf
