// The times of a network's steps.
#ifndef ULNA_ARMNN_IPROFILER_HPP
#define ULNA_ARMNN_IPROFILER_HPP

#include <iomanip>
#include <iostream>
#include <map>
#include <mutex>
#include <numeric>
#include <sstream>

#include <ulna/inspect.h>

#include "Types.hpp"

namespace armnn {

class IProfiler {
  public:
    // As Arm NN's does, it prints itself at its end.
    ~IProfiler() {
        if (m_IsEnabled)
            Print(std::cout);
    }

    void EnableProfiling(bool isEnabled) {
        m_IsEnabled = isEnabled;
    }
    bool IsProfilingEnabled() const {
        return m_IsEnabled;
    }

    // JSON in the layout of Arm NN's, with each step's times in "raw".
    void Print(std::ostream &stream) const {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        stream << "{\"ArmNN\": {\"inference_measurements_#1\": {\"type\": \"Event\", ";
        PrintTimes(stream, m_Runs);
        stream << ",\n\"Execute_#2\": {\"type\": \"Event\", ";
        PrintTimes(stream, m_Runs);
        for (const auto &step : m_Steps) {
            stream << ",\n\"" << step.second.name << "_#" << step.first + 3
                   << "\": {\"type\": \"Event\", ";
            PrintTimes(stream, step.second.times);
            stream << '}';
        }
        stream << "}}}}\n";
    }

    void AnalyzeEventsAndWriteResults(std::ostream &stream) const {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        stream << "Event Stats - Name | Avg (ms) | Total (ms) | Count\n";
        for (const auto &step : m_Steps) {
            const std::vector<double> &times = step.second.times;
            const double total = std::accumulate(times.begin(), times.end(), 0.0) / 1000;
            stream << step.second.name << " | " << total / static_cast<double>(times.size())
                   << " | " << total << " | " << times.size() << '\n';
        }
    }

    // A ulna_profile_fn.
    static void RecordStep(void *user, const ulna_profile_event *event) {
        auto *self = static_cast<IProfiler *>(user);
        const std::lock_guard<std::mutex> lock(self->m_Mutex);
        if (event->step->node_count == 0)
            return;
        Step &step = self->m_Steps[event->step->index];
        step.name = detail::Translate(event->step->backend, false) + '_' + event->kernel;
        step.times.push_back(static_cast<double>(event->duration_ns) / 1000);
    }
    void RecordRun(std::chrono::duration<double, std::micro> time) {
        const std::lock_guard<std::mutex> lock(m_Mutex);
        m_Runs.push_back(time.count());
    }

  private:
    struct Step {
        std::string name;
        std::vector<double> times; // in microseconds
    };

    static void PrintTimes(std::ostream &stream, const std::vector<double> &times) {
        stream << "\"Wall clock time_#1\": {\"type\": \"Measurement\", \"raw\": [";
        for (size_t i = 0; i < times.size(); i++)
            stream << (i ? ", " : "") << times[i];
        stream << "], \"unit\": \"us\"}";
    }

    mutable std::mutex m_Mutex;
    bool m_IsEnabled = false;
    std::map<size_t, Step> m_Steps;
    std::vector<double> m_Runs;
};

} // namespace armnn

#endif
