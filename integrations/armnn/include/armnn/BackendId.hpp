// Back ends' names.
#ifndef ULNA_ARMNN_BACKENDID_HPP
#define ULNA_ARMNN_BACKENDID_HPP

#include <ostream>
#include <string>
#include <unordered_set>
#include <vector>

#include "Exceptions.hpp"

namespace armnn {

enum class Compute {
    Undefined,
    CpuRef,
    CpuAcc,
    GpuAcc
};

constexpr const char *GetComputeDeviceAsCString(Compute compute) {
    return compute == Compute::CpuRef   ? "CpuRef"
           : compute == Compute::CpuAcc ? "CpuAcc"
           : compute == Compute::GpuAcc ? "GpuAcc"
                                        : "Unknown";
}

class BackendId {
  public:
    BackendId(Compute compute = Compute::Undefined) : m_Name(GetComputeDeviceAsCString(compute)) {
    }
    BackendId(std::string name) : m_Name(std::move(name)) {
    }
    BackendId(const char *name) : m_Name(name) {
    }

    const std::string &Get() const {
        return m_Name;
    }
    operator std::string() const {
        return m_Name;
    }
    bool IsCpuRef() const {
        return *this == Compute::CpuRef;
    }
    bool IsEmpty() const {
        return m_Name.empty();
    }
    bool IsUndefined() const {
        return *this == Compute::Undefined;
    }
    bool operator==(const BackendId &other) const {
        return m_Name == other.m_Name;
    }
    bool operator!=(const BackendId &other) const {
        return m_Name != other.m_Name;
    }
    bool operator<(const BackendId &other) const {
        return m_Name < other.m_Name;
    }

  private:
    std::string m_Name;
};

inline std::ostream &operator<<(std::ostream &stream, const BackendId &id) {
    return stream << id.Get();
}
inline std::ostream &operator<<(std::ostream &stream, Compute compute) {
    return stream << BackendId(compute);
}

template <template <typename...> class List, typename... Rest>
std::ostream &operator<<(std::ostream &stream, const List<BackendId, Rest...> &ids) {
    stream << '[';
    for (const BackendId &id : ids)
        stream << id << ' ';
    return stream << ']';
}

} // namespace armnn

template <> struct std::hash<armnn::BackendId> {
    size_t operator()(const armnn::BackendId &id) const {
        return std::hash<std::string>()(id.Get());
    }
};

namespace armnn {

using BackendIdVector = std::vector<BackendId>;
using BackendIdSet = std::unordered_set<BackendId>;

namespace detail {

// From Arm NN's name for a back end to Ulna's, or the reverse. Any other name is a plug-in's.
inline std::string Translate(const std::string &name, bool toUlna) {
    const char *const pairs[][2] = {
        {"CpuAcc", "cpu"}, {"CpuRef", "reference"}, {"GpuAcc", "opencl"}, {"TosaRef", "tosa"}};
    for (const auto &pair : pairs)
        if (name == pair[!toUlna])
            return pair[toUlna];
    return name;
}

} // namespace detail
} // namespace armnn

#endif
