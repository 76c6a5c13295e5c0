// Loading networks and running them.
#ifndef ULNA_ARMNN_IRUNTIME_HPP
#define ULNA_ARMNN_IRUNTIME_HPP

#include <climits>

#include "IWorkingMemHandle.hpp"

namespace armnn {

struct INetworkProperties {
    INetworkProperties(bool importEnabled = false, bool exportEnabled = false)
        : INetworkProperties(false, importEnabled ? MemorySource::Malloc : MemorySource::Undefined,
                             exportEnabled ? MemorySource::Malloc : MemorySource::Undefined) {
    }
    INetworkProperties(bool asyncEnabled, MemorySource inputSource, MemorySource outputSource,
                       bool profilingEnabled = false,
                       ProfilingDetailsMethod details = ProfilingDetailsMethod::Undefined,
                       bool externalMemoryManagement = false)
        : m_AsyncEnabled(asyncEnabled), m_ProfilingEnabled(profilingEnabled),
          m_OutputNetworkDetailsMethod(details), m_InputSource(inputSource),
          m_OutputSource(outputSource),
          m_ExternalMemoryManagementEnabled(externalMemoryManagement) {
    }

    bool m_AsyncEnabled, m_ProfilingEnabled;
    ProfilingDetailsMethod m_OutputNetworkDetailsMethod;
    MemorySource m_InputSource, m_OutputSource;
    bool m_ExternalMemoryManagementEnabled;
};

class IRuntime : public detail::Owned<IRuntime> {
    using Ids = std::vector<unsigned int>;

  public:
    struct CreationOptions {
        struct ExternalProfilingOptions {
            bool m_EnableProfiling = false, m_TimelineEnabled = false, m_FileOnly = false;
            std::string m_OutgoingCaptureFile, m_IncomingCaptureFile, m_FileFormat = "binary";
            uint32_t m_CapturePeriod = 10000;
        };

        bool m_EnableGpuProfiling = false; // a GPU's steps are always timed by its own clock
        std::string m_DynamicBackendsPath;
        bool m_ProtectedMode = false;
        ExternalProfilingOptions m_ProfilingOptions;
        std::vector<BackendOptions> m_BackendOptions;
    };

    explicit IRuntime(const CreationOptions &options) {
        if (options.m_ProtectedMode)
            throw BackendCapabilityException("Ulna has no protected mode");
        detail::NameUnused(options.m_ProfilingOptions.m_EnableProfiling, "External profiling");
        detail::NameUnused(!options.m_DynamicBackendsPath.empty(), "m_DynamicBackendsPath");
        for (const BackendOptions &group : options.m_BackendOptions)
            for (size_t i = 0; i < group.GetOptionCount(); i++)
                detail::NameUnused(true, group.GetBackendId().Get() + "'s option " +
                                             group.GetOption(i).GetName());
    }
    static Pointer Create(const CreationOptions &options) {
        return Own(CreateRaw(options));
    }

    const IDeviceSpec &GetDeviceSpec() const {
        return BackendRegistryInstance();
    }

    Status LoadNetwork(NetworkId &id, IOptimizedNetworkPtr network) {
        std::string message;
        return LoadNetwork(id, std::move(network), message);
    }
    Status LoadNetwork(NetworkId &id, IOptimizedNetworkPtr network, std::string &message,
                       const INetworkProperties &properties = {}) {
        try {
            if (!network)
                throw NullPointerException("there is no network to load");
            const std::lock_guard<std::mutex> lock(m_Mutex);
            id = m_NextId++;
            m_Networks.emplace(id, std::make_shared<Loaded>(id, *network, properties));
            return Status::Success;
        } catch (const Exception &failure) {
            ARMNN_LOG(error) << (message = failure.what());
            return Status::Failure;
        }
    }
    Status UnloadNetwork(NetworkId id) {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        return m_Networks.erase(id) > 0 ? Status::Success : Status::Failure;
    }

    TensorInfo GetInputTensorInfo(NetworkId id, LayerBindingId binding) const {
        TensorInfo info = Describe(
            ulna_graph_input(Find(id)->network.Graph(), static_cast<size_t>(binding)), binding);
        info.SetConstant();
        return info;
    }
    TensorInfo GetOutputTensorInfo(NetworkId id, LayerBindingId binding) const {
        return Describe(ulna_graph_output(Find(id)->network.Graph(), static_cast<size_t>(binding)),
                        binding);
    }

    Ids ImportInputs(NetworkId id, const InputTensors &tensors,
                     MemorySource source = MemorySource::Malloc) {
        return Import(id, tensors, source, true);
    }
    Ids ImportOutputs(NetworkId id, const OutputTensors &tensors,
                      MemorySource source = MemorySource::Malloc) {
        return Import(id, tensors, source, false);
    }
    void ClearImportedInputs(NetworkId id, const Ids &imports) {
        const std::shared_ptr<Loaded> loaded = Find(id);
        const std::lock_guard<std::mutex> lock(m_Mutex);
        for (unsigned int import : imports)
            loaded->imports.erase(import);
    }
    void ClearImportedOutputs(NetworkId id, const Ids &imports) {
        ClearImportedInputs(id, imports);
    }

    Status EnqueueWorkload(NetworkId id, const InputTensors &inputs, const OutputTensors &outputs,
                           const Ids &importedInputs = {}, const Ids &importedOutputs = {}) {
        const std::shared_ptr<Loaded> loaded = Find(id);
        return Execute(loaded->session, inputs, outputs, importedInputs, importedOutputs);
    }
    std::unique_ptr<IWorkingMemHandle> CreateWorkingMemHandle(NetworkId id) {
        return std::make_unique<IWorkingMemHandle>(id, Find(id)->network);
    }
    Status Execute(IWorkingMemHandle &session, const InputTensors &inputs,
                   const OutputTensors &outputs, const Ids &importedInputs = {},
                   const Ids &importedOutputs = {}) {
        const std::shared_ptr<Loaded> loaded = Find(session.GetNetworkId());
        return session.Run(Gather(*loaded, inputs, importedInputs, true),
                           Gather(*loaded, outputs, importedOutputs, false), *loaded->profiler,
                           loaded->debug)
                   ? Status::Success
                   : Status::Failure;
    }

    std::shared_ptr<IProfiler> GetProfiler(NetworkId id) const {
        return Find(id)->profiler;
    }
    // It is called only if the network was optimized with the option Debug.
    void RegisterDebugCallback(NetworkId id, const DebugCallbackFunction &callback) {
        if (Find(id)->network.m_Options.m_Debug)
            Find(id)->debug = callback;
    }

  private:
    struct Loaded {
        Loaded(NetworkId id, const IOptimizedNetwork &optimized, const INetworkProperties &given)
            : network(optimized), properties(given), session(id, optimized) {
            profiler->EnableProfiling(given.m_ProfilingEnabled ||
                                      optimized.m_Options.m_ProfilingEnabled);
            detail::NameUnused(given.m_OutputNetworkDetailsMethod !=
                                   ProfilingDetailsMethod::Undefined,
                               "ProfilingDetailsMethod");
            if (optimized.m_Options.m_Debug)
                debug = PrintTensor;
        }

        IOptimizedNetwork network;
        INetworkProperties properties;
        IWorkingMemHandle session;
        std::shared_ptr<IProfiler> profiler = std::make_shared<IProfiler>();
        DebugCallbackFunction debug;
        std::map<unsigned int, detail::Binding> imports;
    };

    static void PrintTensor(LayerGuid guid, unsigned int slot, ITensorHandle *tensor) {
        std::cout << "{\"layerGuid\": " << guid << ", \"outputSlot\": " << slot
                  << ", \"shape\": " << tensor->GetShape() << ", \"data\": [";
        for (int64_t i = 0; i < ulna_shape_count(&tensor->Value().shape); i++)
            std::cout << (i ? ", " : "") << ulna_value_get(&tensor->Value(), i);
        std::cout << "]}\n";
    }

    static TensorInfo Describe(const ulna_tensor *port, LayerBindingId binding) {
        if (!port)
            throw InvalidArgumentException("the network has no binding " + std::to_string(binding));
        return detail::InfoOf(*port);
    }

    std::shared_ptr<Loaded> Find(NetworkId id) const {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        if (m_Networks.count(id) == 0)
            throw InvalidArgumentException("no network is loaded as " + std::to_string(id));
        return m_Networks.at(id);
    }

    template <typename Tensors>
    Ids Import(NetworkId id, const Tensors &tensors, MemorySource source, bool isInput) {
        const std::shared_ptr<Loaded> loaded = Find(id);
        const std::lock_guard<std::mutex> lock(m_Mutex);
        Ids ids;
        for (const auto &entry : tensors) {
            loaded->imports.emplace(
                m_NextImport,
                detail::Bind(entry,
                             source == MemorySource::Undefined ? MemorySource::Malloc : source,
                             isInput));
            ids.push_back(m_NextImport++);
        }
        return ids;
    }

    template <typename Tensors>
    std::vector<detail::Binding> Gather(const Loaded &loaded, const Tensors &tensors,
                                        const Ids &imports, bool isInput) const {
        std::vector<detail::Binding> bindings;
        const std::lock_guard<std::mutex> lock(m_Mutex);
        for (unsigned int import : imports) {
            if (loaded.imports.count(import) == 0)
                throw InvalidArgumentException("nothing is imported as " + std::to_string(import));
            bindings.push_back(loaded.imports.at(import));
        }
        for (const auto &entry : tensors)
            bindings.push_back(detail::Bind(
                entry, isInput ? loaded.properties.m_InputSource : loaded.properties.m_OutputSource,
                isInput));
        return bindings;
    }

    mutable std::mutex m_Mutex;
    std::map<NetworkId, std::shared_ptr<Loaded>> m_Networks;
    NetworkId m_NextId = 0;
    unsigned int m_NextImport = 0;
};

using IRuntimePtr = IRuntime::Pointer;

} // namespace armnn

#endif
