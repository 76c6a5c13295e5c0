// A value, or a reference, that may be absent.
#ifndef ULNA_ARMNN_OPTIONAL_HPP
#define ULNA_ARMNN_OPTIONAL_HPP

#include <memory>
#include <utility>

#include "Exceptions.hpp"

namespace armnn {

struct EmptyOptional {};

template <typename T> class Optional {
  public:
    Optional(EmptyOptional = {}) {
    }
    Optional(const T &value) : m_Value(new T(value)) {
    }
    Optional(const Optional &other) : m_Value(other ? new T(other.value()) : nullptr) {
    }
    Optional &operator=(Optional other) {
        m_Value = std::move(other.m_Value);
        return *this;
    }

    bool has_value() const noexcept {
        return m_Value != nullptr;
    }
    explicit operator bool() const noexcept {
        return has_value();
    }
    void reset() {
        m_Value.reset();
    }
    T &value() const {
        return Optional<T &>(m_Value.get()).value();
    }
    bool operator==(const Optional &other) const {
        return has_value() == other.has_value() && (!has_value() || value() == other.value());
    }

  private:
    std::unique_ptr<T> m_Value;
};

template <typename T> class Optional<T &> {
  public:
    Optional(EmptyOptional = {}) {
    }
    Optional(T &value) : m_Value(&value) {
    }
    explicit Optional(T *value) : m_Value(value) {
    }

    bool has_value() const noexcept {
        return m_Value != nullptr;
    }
    explicit operator bool() const noexcept {
        return has_value();
    }
    void reset() {
        m_Value = nullptr;
    }
    T &value() const {
        if (!m_Value)
            throw BadOptionalAccessException("the optional has no value");
        return *m_Value;
    }

  private:
    T *m_Value = nullptr;
};

template <typename T, typename... Arguments> Optional<T> MakeOptional(Arguments &&...arguments) {
    return T(std::forward<Arguments>(arguments)...);
}

} // namespace armnn

#endif
