// Named options for one back end.
#ifndef ULNA_ARMNN_BACKENDOPTIONS_HPP
#define ULNA_ARMNN_BACKENDOPTIONS_HPP

#include <cassert>
#include <initializer_list>

#include "BackendId.hpp"

namespace armnn {

struct BackendOptions {
    class Var {
      public:
        explicit Var(bool value)
            : m_Kind(Kind::Bool), m_Number(value), m_Text(value ? "true" : "false") {
        }
        explicit Var(int value) : Var(Kind::Int, value) {
        }
        explicit Var(unsigned int value) : Var(Kind::Unsigned, value) {
        }
        explicit Var(float value) : Var(Kind::Float, value) {
        }
        explicit Var(std::string value) : m_Kind(Kind::String), m_Text(std::move(value)) {
        }
        explicit Var(const char *value) : Var(std::string(value)) {
        }

        bool IsBool() const {
            return m_Kind == Kind::Bool;
        }
        bool IsInt() const {
            return m_Kind == Kind::Int;
        }
        bool IsUnsignedInt() const {
            return m_Kind == Kind::Unsigned;
        }
        bool IsFloat() const {
            return m_Kind == Kind::Float;
        }
        bool IsString() const {
            return m_Kind == Kind::String;
        }
        bool AsBool() const {
            return m_Number != 0;
        }
        int AsInt() const {
            return static_cast<int>(m_Number);
        }
        unsigned int AsUnsignedInt() const {
            return m_Number > 0 ? static_cast<unsigned int>(m_Number) : 0;
        }
        float AsFloat() const {
            return static_cast<float>(m_Number);
        }
        std::string AsString() const {
            return m_Text;
        }
        std::string ToString() const {
            return m_Text;
        }

      private:
        enum class Kind {
            Bool,
            Int,
            Unsigned,
            Float,
            String
        };
        template <typename Number>
        Var(Kind kind, Number value)
            : m_Kind(kind), m_Number(value), m_Text(std::to_string(value)) {
        }

        Kind m_Kind;
        double m_Number = 0;
        std::string m_Text;
    };

    struct BackendOption {
        template <typename Value>
        BackendOption(std::string name, Value value) : m_Name(std::move(name)), m_Value(value) {
        }
        std::string GetName() const {
            return m_Name;
        }
        Var GetValue() const {
            return m_Value;
        }

      private:
        std::string m_Name;
        Var m_Value;
    };

    explicit BackendOptions(BackendId backend) : m_Backend(std::move(backend)) {
    }
    BackendOptions(BackendId backend, std::initializer_list<BackendOption> options)
        : m_Backend(std::move(backend)), m_Options(options) {
    }

    void AddOption(const BackendOption &option) {
        m_Options.push_back(option);
    }
    const BackendId &GetBackendId() const noexcept {
        return m_Backend;
    }
    size_t GetOptionCount() const noexcept {
        return m_Options.size();
    }
    const BackendOption &GetOption(size_t index) const {
        return m_Options.at(index);
    }

  private:
    BackendId m_Backend;
    std::vector<BackendOption> m_Options;
};

using ModelOptions = std::vector<BackendOptions>;
using NetworkOptions = std::vector<BackendOptions>;

} // namespace armnn

#endif
