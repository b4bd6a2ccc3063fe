#include "cli/pahole_options.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "cli/switches.h"
#include "support/parallel.h"

namespace symtype::cli {
namespace {

constexpr std::string_view kPaholeHelp = R"(Usage: symtype-pahole -J [OPTION...] FILE
Encodes FILE's DWARF as BTF, the way Linux's build asks pahole 1.32 to.

  -J, --btf_encode              put the BTF into FILE's .BTF section
      --btf_encode_detached=OUT write raw BTF to OUT instead
      --btf_base=BASE           write split BTF on BASE, an ELF file or raw BTF
      --btf_features=LIST       turn on just these features; "default" or a leading "+" adds the usual ones
      --btf_features_strict=LIST  the same, but refuse unknown names
      --supported_btf_features  list the features
  -j, --jobs[=N]                use N threads, or one a processor
      --lang=LIST, --lang_exclude=LIST  read only, or all but, units in these languages
      --version, --numeric_version

Older switches for single features:
  --btf_gen_floats  --btf_gen_optimized  --btf_gen_all  --btf_encode_force  --btf_attributes
  --encode_btf_global_vars  --reproducible_build  --skip_encoding_btf_inconsistent_proto
  --skip_encoding_btf_vars  --skip_encoding_btf_enum64  --skip_encoding_btf_decl_tag
  --skip_encoding_btf_type_tag)";

struct Feature {
    std::string_view name;
    bool* setting;  ///< Null for one that changes nothing here.
    bool usual;
};

class PaholeParser {
public:
    PaholeOptions run(int argc, char** argv) && {
        options_.inputs =
            parse_switches({argv, static_cast<size_t>(argc)}, list_switches(),
                           ": this program only encodes BTF", [&] { return !options_.answer.empty(); });
        if (!options_.answer.empty()) return std::move(options_);
        if (!encode_)
            throw Error("this program only encodes BTF: give -J or --btf_encode_detached (see --help)");
        if (options_.inputs.empty()) throw Error("no input file (see --help)");
        return std::move(options_);
    }

private:
    std::vector<Feature> list_features() {
        kernel::PaholeFeatures& declarations = options_.declarations;
        return {
            {"encode_force", &declarations.skip_bad_variables, true},
            {"var", &declarations.per_cpu_variables, true},
            {"float", &options_.kinds.floats, true},
            {"decl_tag", &options_.kinds.decl_tags, true},
            {"type_tag", &options_.kinds.type_tags, true},
            {"enum64", &options_.kinds.enum64, true},
            {"optimized_func", nullptr, true},  // always on since pahole 1.32
            {"consistent_func", &declarations.consistent_functions, true},
            {"decl_tag_kfuncs", &declarations.kfunc_tags, true},
            {"reproducible_build", nullptr, false},  // it always is
            {"distilled_base", &options_.distilled_base, false},
            {"global_var", &declarations.all_variables, false},
            {"attributes", &declarations.attributes, false},
            {"layout", &options_.layout, false},
            {"force_cu_merging", nullptr, false},  // units are merged wherever they need it
        };
    }

    std::vector<Switch> list_switches() {
        const auto set = [](bool& setting, bool value) {
            return [&setting, value](std::string_view) { setting = value; };
        };
        const auto answer = [this](std::string_view text) {
            return [this, text](std::string_view) { options_.answer = text; };
        };
        const auto ignore = [](std::string_view) {};
        kernel::PaholeFeatures& declarations = options_.declarations;
        return {
            {"btf_encode", no_argument, set(encode_, true), 'J'},
            {"btf_encode_detached", required_argument, [this](auto path) { set_detached_output(path); }},
            {"btf_base", required_argument, [this](auto path) { options_.base = path; }},
            {"btf_features", required_argument, [this](auto list) { add_features(list, false); }},
            {"btf_features_strict", required_argument, [this](auto list) { add_features(list, true); }},
            {"features", required_argument, [this](auto list) { add_features(list, false); }},
            {"supported_btf_features", no_argument, [this](auto) { list_supported(); }},
            {"jobs", optional_argument, [this](auto count) { set_jobs(count); }, 'j'},
            {"lang", required_argument, [this](auto list) { set_languages(list, false); }},
            {"lang_exclude", required_argument, [this](auto list) { set_languages(list, true); }},
            {"format_path", required_argument, require_dwarf, 'F'},
            {"btf_gen_floats", no_argument, set(options_.kinds.floats, true)},
            {"btf_gen_all", no_argument,
             [&](auto) { options_.kinds.floats = declarations.all_variables = true; }},
            {"btf_gen_optimized", no_argument, ignore},
            {"btf_encode_force", no_argument, set(declarations.skip_bad_variables, true)},
            {"btf_attributes", no_argument, set(declarations.attributes, true)},
            {"encode_btf_global_vars", no_argument, set(declarations.all_variables, true)},
            {"reproducible_build", no_argument, ignore},
            {"skip_encoding_btf_inconsistent_proto", no_argument,
             set(declarations.consistent_functions, true)},
            {"skip_encoding_btf_vars", no_argument, set(declarations.per_cpu_variables, false)},
            {"skip_encoding_btf_enum64", no_argument, set(options_.kinds.enum64, false)},
            {"skip_encoding_btf_decl_tag", no_argument, set(options_.kinds.decl_tags, false)},
            {"skip_encoding_btf_type_tag", no_argument, set(options_.kinds.type_tags, false)},
            {"quiet", no_argument, ignore, 'q'},
            {"version", no_argument, answer("v1.32")},  // kbuild parses this, and chokes on anything more
            {"numeric_version", no_argument, answer("132")},
            {"help", no_argument, answer(kPaholeHelp), 'h'},
        };
    }

    void set_detached_output(std::string_view path) {
        if (path.empty()) throw Error("--btf_encode_detached needs a file name");
        options_.detached_output = path;
        encode_ = true;
    }

    static void require_dwarf(std::string_view formats) {
        if (formats != "dwarf")
            throw Error(fmt::format("-F {} is not supported: this program only reads DWARF", formats));
    }

    void add_features(std::string_view list, bool strict) {
        const std::vector<Feature> features = list_features();
        const auto set_all = [&](bool value, auto which) {
            for (const Feature& feature : features) {
                if (feature.setting != nullptr && which(feature)) *feature.setting = value;
            }
        };
        if (!std::exchange(features_given_, true)) set_all(false, [](const Feature&) { return true; });
        if (list.starts_with('+')) {
            set_all(true, std::mem_fn(&Feature::usual));
            list.remove_prefix(1);
        }
        for (const std::string_view name : split_list(list)) {
            set_all(true, [&](const Feature& feature) {
                return feature.name == name || name == "all" || (name == "default" && feature.usual);
            });
            const bool known = name == "default" || name == "all" ||
                               std::ranges::find(features, name, &Feature::name) != features.end();
            // kbuild relies on newer features being ignored. This one is not newer, and would change the
            // output.
            if (!known && (strict || name == "true_signature"))
                throw Error(fmt::format("the BTF feature {} is not supported", name));
        }
    }

    void list_supported() {
        const std::vector<Feature> features = list_features();
        options_.answer = fmt::format("{}", fmt::join(features | std::views::transform(&Feature::name), ","));
    }

    void set_jobs(std::string_view count) {
        options_.jobs = 0;
        if (!count.empty() && std::from_chars(count.begin(), count.end(), options_.jobs).ptr != count.end()) {
            throw Error(fmt::format("-j needs a number of threads, not '{}'", count));
        }
        if (options_.jobs == 0) options_.jobs = available_processors();
    }

    void set_languages(std::string_view list, bool exclude) {
        if (!options_.languages.empty() && options_.exclude_languages != exclude)
            throw Error("--lang and --lang_exclude cannot be combined");
        options_.exclude_languages = exclude;
        for (const std::string_view name : split_list(list)) {
            const std::optional<dwarf::Language> language = dwarf::find_language(name);
            if (!language) throw Error(fmt::format("unknown language '{}'", name));
            options_.languages.push_back(*language);
        }
    }

    PaholeOptions options_;
    bool encode_ = false;
    bool features_given_ = false;
};

}  // namespace

PaholeOptions parse_pahole_options(int argc, char** argv) { return PaholeParser().run(argc, argv); }

}  // namespace symtype::cli
