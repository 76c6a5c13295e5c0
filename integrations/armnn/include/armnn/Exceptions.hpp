// The exceptions, which carry Ulna's messages.
#ifndef ULNA_ARMNN_EXCEPTIONS_HPP
#define ULNA_ARMNN_EXCEPTIONS_HPP

#include <exception>
#include <string>
#include <utility>

#include <ulna/ulna.h>

namespace armnn {

class Exception : public std::exception {
  public:
    explicit Exception(std::string message) : m_Message(std::move(message)) {
    }
    const char *what() const noexcept override {
        return m_Message.c_str();
    }

  private:
    std::string m_Message;
};

#define ULNA_ARMNN_EXCEPTION(Name, Base)                                                           \
    struct Name : Base {                                                                           \
        using Base::Base;                                                                          \
    }
ULNA_ARMNN_EXCEPTION(BackendCapabilityException, Exception);
ULNA_ARMNN_EXCEPTION(BackendUnavailableException, Exception);
ULNA_ARMNN_EXCEPTION(BadOptionalAccessException, Exception);
ULNA_ARMNN_EXCEPTION(FileNotFoundException, Exception);
ULNA_ARMNN_EXCEPTION(GraphValidationException, Exception);
ULNA_ARMNN_EXCEPTION(InvalidArgumentException, Exception);
ULNA_ARMNN_EXCEPTION(LayerValidationException, Exception);
ULNA_ARMNN_EXCEPTION(MemoryExportException, Exception);
ULNA_ARMNN_EXCEPTION(MemoryImportException, Exception);
ULNA_ARMNN_EXCEPTION(NullPointerException, Exception);
ULNA_ARMNN_EXCEPTION(ParseException, Exception);
ULNA_ARMNN_EXCEPTION(RuntimeException, Exception);
ULNA_ARMNN_EXCEPTION(TimeoutException, Exception);
ULNA_ARMNN_EXCEPTION(UnimplementedException, Exception);
ULNA_ARMNN_EXCEPTION(ClRuntimeUnavailableException, BackendUnavailableException);
#undef ULNA_ARMNN_EXCEPTION

namespace detail {

// Calls a function of Ulna's with an error as its last argument, and throws if it fails.
template <typename Failure, typename Function, typename... Arguments>
void Call(Function function, Arguments... arguments) {
    ulna_error error;
    const ulna_status status = function(arguments..., &error);
    if (status == ULNA_ERROR_IO)
        throw FileNotFoundException(error.message);
    if (status != ULNA_OK)
        throw Failure(error.message);
}

// Zeroed options that know their size.
template <typename Options> Options Sized() {
    Options options{};
    options.size = sizeof options;
    return options;
}

} // namespace detail
} // namespace armnn

#endif
