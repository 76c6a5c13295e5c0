// A network that was read from a file, and its compiled form. Layers are built in C only.
#ifndef ULNA_ARMNN_INETWORK_HPP
#define ULNA_ARMNN_INETWORK_HPP

#include "BackendRegistry.hpp"
#include "OptimizerOptions.hpp"
#include "Tensor.hpp"

namespace armnn {

namespace detail {

// Arm NN's objects are owned through a function pointer, which programs spell out.
template <typename Object> struct Owned {
    using Pointer = std::unique_ptr<Object, void (*)(Object *)>;
    template <typename... Arguments> static Object *CreateRaw(Arguments &&...arguments) {
        return new Object(std::forward<Arguments>(arguments)...);
    }
    static void Destroy(Object *object) {
        delete object;
    }
    static Pointer Own(Object *object) {
        return {object, Destroy};
    }
};

} // namespace detail

class INetwork : public detail::Owned<INetwork> {
  public:
    explicit INetwork(std::shared_ptr<ulna_graph> graph) : m_Graph(std::move(graph)) {
    }
    // For the calls of <ulna/graph.h>.
    ulna_graph *Graph() const {
        return m_Graph.get();
    }

  private:
    std::shared_ptr<ulna_graph> m_Graph;
};

using INetworkPtr = INetwork::Pointer;

class IOptimizedNetwork : public detail::Owned<IOptimizedNetwork> {
  public:
    Status SerializeToDot(std::ostream &stream) const {
        const auto write = [](void *user, const char *text, size_t length) {
            static_cast<std::ostream *>(user)->write(text, static_cast<std::streamsize>(length));
        };
        ulna_graph_write_dot(Graph(), m_Model.get(), write, &stream);
        return stream ? Status::Success : Status::Failure;
    }
    Status PrintGraph() const {
        return SerializeToDot(std::cout);
    }
    size_t GetNumInputs() const {
        return ulna_graph_input_count(Graph());
    }
    size_t GetNumOutputs() const {
        return ulna_graph_output_count(Graph());
    }
    const ulna_graph *Graph() const {
        return ulna_model_graph(m_Model.get());
    }

    std::shared_ptr<ulna_model> m_Model;
    OptimizerOptions m_Options;
    size_t m_Threads = 0;
};

using IOptimizedNetworkPtr = IOptimizedNetwork::Pointer;

namespace detail {

inline void ReadModelOptions(const ModelOptions &groups, ulna_model_options &options) {
    for (const BackendOptions &group : groups) {
        for (size_t i = 0; i < group.GetOptionCount(); i++) {
            const std::string name = group.GetOption(i).GetName();
            const BackendOptions::Var value = group.GetOption(i).GetValue();
            if (name == "FastMathEnabled")
                options.fast_math |= value.AsBool();
            else if (name == "NumberOfThreads")
                options.threads = value.AsUnsignedInt();
            else
                NameUnused(value.IsString() ? !value.AsString().empty() : value.AsBool(),
                           group.GetBackendId().Get() + "'s option " + name);
        }
    }
}

} // namespace detail

// Back ends that the machine lacks are passed over, as long as one is left.
inline IOptimizedNetworkPtr
Optimize(const INetwork &network, const std::vector<BackendId> &preferences,
         const IDeviceSpec &devices, const OptimizerOptions &options = {},
         Optional<std::vector<std::string> &> messages = EmptyOptional()) {
    try {
        std::string names;
        for (const BackendId &id : preferences)
            if (devices.IsBackendRegistered(id))
                names += (names.empty() ? "" : ",") + detail::Translate(id.Get(), true);
            else
                ARMNN_LOG(warning) << "there is no back end " << id;
        if (names.empty())
            throw InvalidArgumentException("none of the preferred back ends is there; these are: " +
                                           devices.GetBackendIdsAsString());
        auto compiling = detail::Sized<ulna_model_options>();
        compiling.backends = names.c_str();
        compiling.fast_math = options.m_ReduceFp32ToFp16 || options.m_ReduceFp32ToBf16;
        detail::ReadModelOptions(options.m_ModelOptions, compiling);
        detail::NameUnused(options.m_DebugToFile, "DebugToFile");
        ulna_model *model = nullptr;
        detail::Call<InvalidArgumentException>(ulna_graph_compile, network.Graph(), &compiling,
                                               &model);
        IOptimizedNetworkPtr optimized = IOptimizedNetwork::Own(new IOptimizedNetwork);
        optimized->m_Model.reset(model, ulna_model_release);
        optimized->m_Options = options;
        optimized->m_Threads = compiling.threads;
        return optimized;
    } catch (const Exception &failure) {
        if (messages)
            messages.value().push_back(failure.what());
        throw;
    }
}

} // namespace armnn

#endif
