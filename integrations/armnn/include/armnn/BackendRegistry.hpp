// The back ends. A parser needs Ulna's runtime before there is an IRuntime, so the process has one.
#ifndef ULNA_ARMNN_BACKENDREGISTRY_HPP
#define ULNA_ARMNN_BACKENDREGISTRY_HPP

#include <mutex>

#include <ulna/inspect.h>

#include "BackendId.hpp"
#include "Logging.hpp"

namespace armnn {

class IDeviceSpec {
  public:
    IDeviceSpec() {
        auto options = detail::Sized<ulna_runtime_options>();
        options.log = detail::Log;
        ulna_runtime *runtime = nullptr;
        detail::Call<RuntimeException>(ulna_runtime_create, &options, &runtime);
        m_Runtime.reset(runtime, ulna_runtime_release);
    }

    // It loads the plug-ins, and tries each one's hardware.
    const BackendIdSet &GetSupportedBackends() const {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        if (!m_Supported.empty())
            return m_Supported;
        for (size_t i = 0; i < ulna_runtime_backend_count(m_Runtime.get()); i++) {
            char hardware[256];
            if (ulna_runtime_describe_backend(m_Runtime.get(), i, hardware, sizeof hardware,
                                              nullptr) == ULNA_OK)
                m_Supported.insert(
                    detail::Translate(ulna_runtime_backend_name(m_Runtime.get(), i), false));
        }
        return m_Supported;
    }

    // It is quick for the back ends that are built in.
    bool IsBackendRegistered(const BackendId &id) const {
        return id == Compute::CpuAcc || id == Compute::CpuRef ||
               GetSupportedBackends().count(id) > 0;
    }
    BackendIdSet GetBackendIds() const {
        return GetSupportedBackends();
    }
    size_t Size() const {
        return GetSupportedBackends().size();
    }
    std::string GetBackendIdsAsString() const {
        std::string names;
        for (const BackendId &id : GetSupportedBackends())
            names += (names.empty() ? "" : ", ") + id.Get();
        return names;
    }

    const std::shared_ptr<ulna_runtime> &Runtime() const {
        return m_Runtime;
    }

  private:
    std::shared_ptr<ulna_runtime> m_Runtime;
    mutable std::mutex m_Mutex;
    mutable BackendIdSet m_Supported;
};

using BackendRegistry = IDeviceSpec;

inline BackendRegistry &BackendRegistryInstance() {
    static BackendRegistry registry;
    return registry;
}

} // namespace armnn

#endif
