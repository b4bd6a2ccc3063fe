#include "import/process/slots.h"

#include <boost/algorithm/string/split.hpp>
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <map>
#include <mutex>

#include "import/process/live_symbol.h"
#include "import/resolver.h"

namespace symtype::imports {
namespace {

/// One reading of a provider checks all that an importer asks for, and this keeps what passed for its later
/// calls. It is the process's, as the loaded objects are. The loader is never called with the lock held,
/// because a constructor that imports holds the loader's lock.
class Checks {
public:
    /// Importer, provider and request.
    using Key = std::tuple<const void*, const void*, Request>;

    static Checks& of_process() {
        // It is never destroyed, for the sake of threads that outlive main().
        static auto* const checks = new Checks;  // NOLINT(cppcoreguidelines-owning-memory)
        return *checks;
    }

    std::optional<CheckedSymbol> find(const Key& key, uint64_t unloads) {
        const std::scoped_lock lock(mutex);
        const auto found = passed_.find(key);
        return unloads == unloads_ && found != passed_.end() ? std::optional(found->second) : std::nullopt;
    }

    void add(Key key, uint64_t unloads, CheckedSymbol symbol) {
        const std::scoped_lock lock(mutex);
        if (std::exchange(unloads_, unloads) != unloads) passed_.clear();
        passed_.insert_or_assign(std::move(key), std::move(symbol));
    }

    std::mutex mutex;  ///< For the slots too.

private:
    uint64_t unloads_ = 0;
    std::map<Key, CheckedSymbol> passed_;
};

std::vector<std::string> debug_roots() {
    std::vector<std::string> roots;
    if (const char* list = secure_getenv("SYMTYPE_DEBUG_DIR"))
        boost::split(roots, std::string_view(list), [](char letter) { return letter == ':'; });
    std::erase(roots, "");
    return roots;
}

/// The imports of one call.
class Binding {
public:
    explicit Binding(const char* object) : provider_(LoadedObject::named(object)) {}

    [[nodiscard]] const LoadedObject& provider() const { return provider_; }

    std::variant<symtype_place, Verdict> place_of(const symtype_slot& slot) {
        const std::optional<Request> request = parse_request(slot.record);
        if (!request) fail(provider_.name(), "a slot was not made by SYMTYPE_IMPORT");
        const LoadedObject importer = LoadedObject::holding(slot.record);
        const Checks::Key key{importer.identity(), provider_.identity(), *request};
        std::optional<CheckedSymbol> symbol = Checks::of_process().find(key, unloads_);
        if (!symbol) {
            if (!outcomes_.contains(key)) check_all(importer, *request);
            const auto& outcome = outcomes_.at(key);
            if (const auto* verdict = std::get_if<Verdict>(&outcome)) return *verdict;
            symbol = std::get<CheckedSymbol>(outcome);
        }
        auto place = locate(*symbol, provider_, finder_);
        if (auto* refusal = std::get_if<Refusal>(&place)) return Verdict{*request, {}, std::move(*refusal)};
        return std::get<symtype_place>(place);
    }

private:
    void check_all(const LoadedObject& importer, const Request& asked) {
        const auto key_of = [&](const Request& request) {
            return Checks::Key{importer.identity(), provider_.identity(), request};
        };
        const auto refuse = [&](const LoadedObject& object, std::string_view cause) {
            outcomes_.emplace(
                key_of(asked),
                Verdict{asked, {}, Refusal{Reason::BuildId, fmt::format("{} {}", object.name(), cause)}});
        };
        constexpr std::string_view kReplaced =
            "was replaced after it was loaded, and no debug file has its build id";
        if (provider_.build_id().empty())
            return refuse(provider_, "has no build id; link it with --build-id");
        const std::optional<Blob> provider_image = provider_.open_file(finder_);
        if (!provider_image) return refuse(provider_, kReplaced);
        const std::optional<Blob> importer_image = importer.open_file(finder_);
        if (!importer_image) return refuse(importer, kReplaced);

        std::vector<Request> requests = read_requests(object::ElfFile(*importer_image));
        if (std::ranges::find(requests, asked) == requests.end()) requests.push_back(asked);
        TypedFile file(*provider_image, options_);
        for (Verdict& verdict : resolve(*importer_image, requests, {&file, 1}, options_, {})) {
            const Checks::Key key = key_of(verdict.request);
            if (verdict.refusal) {
                verdict.found.reset();
                outcomes_.emplace(key, std::move(verdict));
                continue;
            }
            const CheckedSymbol symbol(*file.symbol_file(), verdict.found->symbol);
            outcomes_.emplace(key, symbol);
            Checks::of_process().add(key, unloads_, symbol);
        }
    }

    LoadedObject provider_;
    uint64_t unloads_ = LoadedObject::unload_count();
    OpenOptions options_{.debug_roots = debug_roots(), .may_be_untyped = true};
    object::DebugFileFinder finder_{options_.debug_roots};
    std::map<Checks::Key, std::variant<CheckedSymbol, Verdict>> outcomes_;
};

/// Takes over `owner`. A slot that has this owner already is not written, since other threads may be using
/// it.
void fill(symtype_slot& slot, const symtype_place& place, void* owner) {
    {
        const std::scoped_lock lock(Checks::of_process().mutex);
        if (slot.owner != owner) {
            slot.place = place;
            std::swap(slot.owner, owner);
        }
    }
    if (owner != nullptr) dlclose(owner);
}

}  // namespace

std::string bind_slots(const char* object, std::span<symtype_slot* const> slots) {
    Binding binding(object);
    std::vector<symtype_place> places;
    std::vector<std::string> refusals;
    for (const symtype_slot* slot : slots) {
        const auto outcome = binding.place_of(*slot);
        if (const auto* verdict = std::get_if<Verdict>(&outcome)) {
            refusals.push_back(describe_refusal(*verdict));
        } else {
            places.push_back(std::get<symtype_place>(outcome));
        }
    }
    if (!refusals.empty()) return fmt::to_string(fmt::join(refusals, "\n"));
    for (size_t at = 0; at < slots.size(); ++at) fill(*slots[at], places[at], binding.provider().retain());
    return {};
}

void release_slot(symtype_slot& slot) { fill(slot, {}, nullptr); }

}  // namespace symtype::imports
