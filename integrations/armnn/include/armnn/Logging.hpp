// The log, which Ulna's own messages join.
#ifndef ULNA_ARMNN_LOGGING_HPP
#define ULNA_ARMNN_LOGGING_HPP

#include <algorithm>
#include <iostream>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "Exceptions.hpp"

namespace armnn {

enum class LogSeverity {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    Fatal
};

inline std::string LevelToString(LogSeverity level) {
    const char *const names[] = {"Trace", "Debug", "Info", "Warning", "Error", "Fatal"};
    return names[static_cast<int>(level)];
}

class LogSink {
  public:
    virtual ~LogSink() = default;
    virtual void Consume(const std::string &line) = 0;
};

class StandardOutputSink : public LogSink {
  public:
    void Consume(const std::string &line) override {
        std::cout << line << std::endl;
    }
};

namespace detail {

// Collects one line, and hands it to the sinks as it ends.
class LogLine {
  public:
    LogLine(std::vector<std::shared_ptr<LogSink>> sinks, LogSeverity level)
        : m_Sinks(std::move(sinks)) {
        *this << LevelToString(level) << ": ";
    }
    LogLine(LogLine &&) = default;
    ~LogLine() {
        for (const auto &sink : m_Sinks)
            sink->Consume(m_Text.str());
    }
    template <typename Part> LogLine &operator<<(const Part &part) {
        if (!m_Sinks.empty())
            m_Text << part;
        return *this;
    }

  private:
    std::vector<std::shared_ptr<LogSink>> m_Sinks;
    std::ostringstream m_Text;
};

class Logger {
  public:
    Logger(LogSeverity level) : m_Level(level), m_IsEnabled(level >= LogSeverity::Warning) {
    }
    void Enable(bool isEnabled = true) {
        m_IsEnabled = isEnabled;
    }
    void AddSink(std::shared_ptr<LogSink> sink) {
        m_Sinks.push_back(std::move(sink));
    }
    void RemoveAllSinks() {
        m_Sinks.clear();
    }
    LogLine StartNewRecord() const {
        return {m_IsEnabled ? m_Sinks : decltype(m_Sinks)(), m_Level};
    }

  private:
    LogSeverity m_Level;
    bool m_IsEnabled;
    std::vector<std::shared_ptr<LogSink>> m_Sinks{std::make_shared<StandardOutputSink>()};
};

inline std::vector<Logger> &Loggers() {
    static std::vector<Logger> loggers{LogSeverity::Trace, LogSeverity::Debug,
                                       LogSeverity::Info,  LogSeverity::Warning,
                                       LogSeverity::Error, LogSeverity::Fatal};
    return loggers;
}

enum class LogWord {
    trace,
    debug,
    info,
    warning,
    error,
    fatal
};

} // namespace detail

template <LogSeverity Level> struct SimpleLogger {
    static detail::Logger &Get() {
        return detail::Loggers()[static_cast<size_t>(Level)];
    }
};

inline void SetLogFilter(LogSeverity least) {
    for (size_t level = 0; level < detail::Loggers().size(); level++)
        detail::Loggers()[level].Enable(level >= static_cast<size_t>(least));
}

// The debug output is Windows' and Android's.
inline void SetAllLoggingSinks(bool standardOutput, bool /* debugOutput */, bool /* coloured */) {
    for (detail::Logger &logger : detail::Loggers()) {
        logger.RemoveAllSinks();
        if (standardOutput)
            logger.AddSink(std::make_shared<StandardOutputSink>());
    }
}

inline void ConfigureLogging(bool standardOutput, bool debugOutput, LogSeverity least) {
    SetAllLoggingSinks(standardOutput, debugOutput, false);
    SetLogFilter(least);
}

} // namespace armnn

#define ARMNN_LOG(word)                                                                            \
    ::armnn::detail::Loggers()[static_cast<size_t>(::armnn::detail::LogWord::word)].StartNewRecord()

namespace armnn {
namespace detail {

inline void Log(void *, ulna_log_level level, const char *message) {
    Loggers()[static_cast<size_t>(LogSeverity::Debug) + level].StartNewRecord() << message;
}

inline void NameUnused(bool isSet, const std::string &option) {
    if (isSet)
        ARMNN_LOG(warning) << option << " has no meaning in Ulna";
}

} // namespace detail
} // namespace armnn

#endif
