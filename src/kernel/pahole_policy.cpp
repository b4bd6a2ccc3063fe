#include "kernel/pahole_policy.h"

#include "kernel/kernel_variables.h"
#include "kernel/kfuncs.h"
#include "kernel/traceable_functions.h"

namespace symtype::kernel {
namespace {

class PaholePolicy final : public SymbolPolicy {
public:
    PaholePolicy(ObjectFiles files, PaholeFeatures features,
                 const std::function<std::shared_ptr<const btf::File>()>& embedded_btf)
        : files_(std::move(files)),
          features_(features),
          functions_(files_.with_symbols()),
          variables_(files_.with_symbols(), features) {
        if (features.kfunc_tags) kfuncs_ = find_kfuncs(files_, embedded_btf);
    }

    void configure(dwarf::Options& options) const override {
        options.parameter_places = true;
        options.scattered_addresses = false;
        options.wants_definition = [this](const dwarf::Candidate& candidate) {
            if (candidate.kind == Kind::Function) return functions_.may_have_symbol(candidate.name);
            return !candidate.in_function && candidate.address && variables_.covers(*candidate.address);
        };
    }

    void declare(const dwarf::FileResult& file, Declarations& out) const override {
        OwnedGraph& graph = out.graph();
        for (const Definition* function :
             functions_.choose(file.definitions, graph, features_.consistent_functions)) {
            const auto kfunc = kfuncs_.find(graph.name(function->name));
            TypeId prototype = function->type;
            if (kfunc != kfuncs_.end() && features_.attributes) {
                prototype =
                    with_arena_pointers(graph, prototype, kfunc->second,
                                        fmt::format("{}: kfunc {}", files_.program->name(), kfunc->first));
            }
            const TypeId id = out.add(*function, function->name, prototype, Linkage::Static);
            if (kfunc == kfuncs_.end()) continue;
            out.add_tag(id, "bpf_kfunc");
            if ((kfunc->second & FastCall) != 0) out.add_tag(id, "bpf_fastcall");
        }
        variables_.declare(file.definitions, out);
    }

private:
    ObjectFiles files_;
    PaholeFeatures features_;
    TraceableFunctions functions_;
    KernelVariables variables_;
    std::map<std::string_view, uint32_t> kfuncs_;
};

}  // namespace

std::unique_ptr<SymbolPolicy> pahole_policy(
    const ObjectFiles& files, PaholeFeatures features,
    const std::function<std::shared_ptr<const btf::File>()>& embedded_btf) {
    return std::make_unique<PaholePolicy>(files, features, embedded_btf);
}

}  // namespace symtype::kernel
