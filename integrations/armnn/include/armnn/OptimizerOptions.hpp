// The options of Optimize().
#ifndef ULNA_ARMNN_OPTIMIZEROPTIONS_HPP
#define ULNA_ARMNN_OPTIMIZEROPTIONS_HPP

#include "BackendOptions.hpp"
#include "Types.hpp"

namespace armnn {

// Shapes are always inferred, and memory can always be imported, so those options change nothing.
struct OptimizerOptions {
    OptimizerOptions() = default;
    OptimizerOptions(bool reduceFp32ToFp16, bool debug, bool reduceFp32ToBf16, bool importEnabled,
                     ModelOptions modelOptions = {}, bool exportEnabled = false,
                     bool debugToFile = false)
        : OptimizerOptions(reduceFp32ToFp16, debug, reduceFp32ToBf16,
                           ShapeInferenceMethod::ValidateOnly, importEnabled,
                           std::move(modelOptions), exportEnabled, debugToFile) {
    }
    OptimizerOptions(bool reduceFp32ToFp16, bool debug, bool reduceFp32ToBf16 = false,
                     ShapeInferenceMethod method = ShapeInferenceMethod::ValidateOnly,
                     bool importEnabled = false, ModelOptions modelOptions = {},
                     bool exportEnabled = false, bool debugToFile = false,
                     bool allowExpandedDims = false)
        : m_ReduceFp32ToFp16(reduceFp32ToFp16), m_Debug(debug), m_DebugToFile(debugToFile),
          m_ReduceFp32ToBf16(reduceFp32ToBf16), m_shapeInferenceMethod(method),
          m_ImportEnabled(importEnabled), m_ModelOptions(std::move(modelOptions)),
          m_ExportEnabled(exportEnabled), m_AllowExpandedDims(allowExpandedDims) {
    }

    bool GetDebugEnabled() const {
        return m_Debug;
    }
    void SetDebugEnabled(bool isOn) {
        m_Debug = isOn;
    }
    bool GetDebugToFileEnabled() const {
        return m_DebugToFile;
    }
    void SetDebugToFileEnabled(bool isOn) {
        m_DebugToFile = isOn;
    }
    bool GetImportEnabled() const {
        return m_ImportEnabled;
    }
    void SetImportEnabled(bool isOn) {
        m_ImportEnabled = isOn;
    }
    bool GetExportEnabled() const {
        return m_ExportEnabled;
    }
    void SetExportEnabled(bool isOn) {
        m_ExportEnabled = isOn;
    }
    bool GetProfilingEnabled() const {
        return m_ProfilingEnabled;
    }
    void SetProfilingEnabled(bool isOn) {
        m_ProfilingEnabled = isOn;
    }
    bool GetReduceFp32ToFp16() const {
        return m_ReduceFp32ToFp16;
    }
    void SetReduceFp32ToFp16(bool isOn) {
        m_ReduceFp32ToFp16 = isOn;
    }
    bool GetReduceFp32ToBf16() const {
        return m_ReduceFp32ToBf16;
    }
    bool GetAllowExpandedDims() const {
        return m_AllowExpandedDims;
    }
    void SetAllowExpandedDims(bool isOn) {
        m_AllowExpandedDims = isOn;
    }
    ShapeInferenceMethod GetShapeInferenceMethod() const {
        return m_shapeInferenceMethod;
    }
    void SetShapeInferenceMethod(ShapeInferenceMethod method) {
        m_shapeInferenceMethod = method;
    }
    ModelOptions GetModelOptions() const {
        return m_ModelOptions;
    }
    void AddModelOption(BackendOptions options) {
        m_ModelOptions.push_back(std::move(options));
    }

    std::string ToString() const {
        std::string text = "OptimizerOptions:\n";
        const std::pair<const char *, bool> flags[] = {{"ReduceFp32ToFp16", m_ReduceFp32ToFp16},
                                                       {"Debug", m_Debug},
                                                       {"ImportEnabled", m_ImportEnabled},
                                                       {"ExportEnabled", m_ExportEnabled},
                                                       {"ProfilingEnabled", m_ProfilingEnabled}};
        for (const auto &flag : flags)
            text += std::string("\t") + flag.first + (flag.second ? ": 1\n" : ": 0\n");
        for (const BackendOptions &group : m_ModelOptions)
            for (size_t i = 0; i < group.GetOptionCount(); i++)
                text += "\t" + group.GetBackendId().Get() + " " + group.GetOption(i).GetName() +
                        ": " + group.GetOption(i).GetValue().ToString() + "\n";
        return text;
    }

    bool m_ReduceFp32ToFp16 = false;
    bool m_Debug = false;
    bool m_DebugToFile = false;
    bool m_ReduceFp32ToBf16 = false;
    ShapeInferenceMethod m_shapeInferenceMethod = ShapeInferenceMethod::ValidateOnly;
    bool m_ImportEnabled = false;
    ModelOptions m_ModelOptions;
    bool m_ProfilingEnabled = false;
    bool m_ExportEnabled = false;
    bool m_AllowExpandedDims = false;
};

struct OptimizerOptionsOpaque : OptimizerOptions {
    using OptimizerOptions::OptimizerOptions;
    OptimizerOptionsOpaque(const OptimizerOptions &options = {}) : OptimizerOptions(options) {
    }
};

} // namespace armnn

#endif
