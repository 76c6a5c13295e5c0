// One caller's session, and the tensors that it is given.
#ifndef ULNA_ARMNN_IWORKINGMEMHANDLE_HPP
#define ULNA_ARMNN_IWORKINGMEMHANDLE_HPP

#include <exception>

#include <ulna/memory.h>

#include "INetwork.hpp"
#include "IProfiler.hpp"
#include "backends/ITensorHandle.hpp"

namespace armnn {

using NetworkId = int;

namespace detail {

// The user's memory for an input or output. It is copied unless it has been imported.
struct Binding {
    LayerBindingId id;
    void *memory;
    size_t size;
    std::shared_ptr<ulna_buffer> imported;
};

// For a dma-buf, a tensor's memory holds the file descriptor.
template <typename Entry> Binding Bind(const Entry &entry, MemorySource source, bool isInput) {
    Binding binding{entry.first, const_cast<void *>(entry.second.GetMemoryArea()),
                    entry.second.GetNumBytes(), nullptr};
    if (!binding.memory)
        throw InvalidArgumentException("the tensor for binding " + std::to_string(binding.id) +
                                       " has no memory");
    if (source == MemorySource::Undefined)
        return binding;
    if (source != MemorySource::Malloc && source != MemorySource::DmaBuf)
        throw MemoryImportException("Ulna imports only Malloc and DmaBuf memory");
    auto desc = Sized<ulna_buffer_desc>();
    desc.bytes = binding.size;
    desc.runtime = BackendRegistryInstance().Runtime().get();
    auto external = Sized<ulna_external>();
    external.is_read_only = isInput;
    if (source == MemorySource::DmaBuf) {
        external.kind = ULNA_EXTERNAL_FD;
        external.fd = *static_cast<const int *>(binding.memory);
    } else {
        external.pointer = binding.memory;
    }
    ulna_buffer *buffer = nullptr;
    Call<MemoryImportException>(ulna_buffer_import, &desc, &external, &buffer);
    binding.imported.reset(buffer, ulna_buffer_release);
    return binding;
}

} // namespace detail

namespace experimental {

class IWorkingMemHandle {
  public:
    IWorkingMemHandle(NetworkId id, const IOptimizedNetwork &network) : m_Id(id) {
        auto options = detail::Sized<ulna_session_options>();
        options.threads = network.m_Threads;
        ulna_session *session = nullptr;
        detail::Call<RuntimeException>(ulna_session_create, network.m_Model.get(), &options,
                                       &session);
        m_Session.reset(session, ulna_session_release);
    }

    NetworkId GetNetworkId() const {
        return m_Id;
    }

    // False if the run fails. Tensors that do not fit the network are thrown out as exceptions.
    bool Run(const std::vector<detail::Binding> &inputs,
             const std::vector<detail::Binding> &outputs, IProfiler &profiler,
             const DebugCallbackFunction &debug) {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        const auto began = std::chrono::steady_clock::now();
        ulna_session *session = m_Session.get();
        const ulna_graph *graph = ulna_session_graph(session);
        for (size_t i = 0; i < ulna_session_input_count(session); i++) {
            const detail::Binding &input = Find(inputs, i, *ulna_graph_input(graph, i), "input");
            detail::Call<MemoryImportException>(ulna_session_bind_input, session, i,
                                                input.imported.get(), 0U);
            if (!input.imported)
                detail::Call<InvalidArgumentException>(ulna_session_set_input, session, i,
                                                       input.memory, input.size);
        }
        for (size_t i = 0; i < ulna_session_output_count(session); i++)
            detail::Call<MemoryExportException>(
                ulna_session_bind_output, session, i,
                Find(outputs, i, *ulna_graph_output(graph, i), "output").imported.get(), 0U);

        Observer observer{debug, nullptr};
        ulna_session_set_observer(session, debug ? Observer::Show : nullptr, &observer);
        ulna_session_set_profiler(
            session, profiler.IsProfilingEnabled() ? IProfiler::RecordStep : nullptr, &profiler);
        ulna_error error;
        if (ulna_session_run(session, &error) != ULNA_OK) {
            if (observer.thrown)
                std::rethrow_exception(observer.thrown);
            ARMNN_LOG(error) << error.message;
            return false;
        }
        for (size_t i = 0; i < ulna_session_output_count(session); i++) {
            const detail::Binding &output =
                Find(outputs, i, *ulna_graph_output(graph, i), "output");
            if (!output.imported)
                std::copy_n(static_cast<const char *>(ulna_session_output(session, i)->data),
                            output.size, static_cast<char *>(output.memory));
        }
        if (profiler.IsProfilingEnabled())
            profiler.RecordRun(std::chrono::steady_clock::now() - began);
        return true;
    }

  private:
    // An exception must not pass through Ulna's C.
    struct Observer {
        const DebugCallbackFunction &callback;
        std::exception_ptr thrown;

        static ulna_status Show(void *user, const ulna_step_info *step, const ulna_tensor *tensor,
                                const ulna_value *value, ulna_error *) {
            auto *self = static_cast<Observer *>(user);
            ulna_tensor *const *siblings = tensor->producer->outputs;
            ITensorHandle handle(*value);
            try {
                self->callback(
                    step->index,
                    static_cast<unsigned int>(
                        std::find(siblings, siblings + tensor->producer->output_count, tensor) -
                        siblings),
                    &handle);
            } catch (...) {
                self->thrown = std::current_exception();
            }
            return self->thrown ? ULNA_ERROR_CANCELLED : ULNA_OK;
        }
    };

    static const detail::Binding &Find(const std::vector<detail::Binding> &bindings, size_t index,
                                       const ulna_tensor &port, const char *side) {
        const size_t size = ulna_type_bytes(port.type, ulna_shape_count(&port.shape));
        for (const detail::Binding &binding : bindings)
            if (static_cast<size_t>(binding.id) == index && binding.size == size)
                return binding;
        throw InvalidArgumentException(std::string(side) + " '" + port.name +
                                       "' needs a tensor of " + std::to_string(size) +
                                       " bytes, with the binding id " + std::to_string(index));
    }

    NetworkId m_Id;
    std::shared_ptr<ulna_session> m_Session;
    std::mutex m_Mutex;
};

} // namespace experimental

using namespace experimental;

} // namespace armnn

#endif
