// A program for Arm NN, which is compiled against both Debian's Arm NN and Ulna's headers.
//
// usage: armnn_program MODEL.tflite [MODEL.armnn INPUT OUTPUT [MODEL.onnx]]
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

#include <armnn/ArmNN.hpp>
#include <armnn/Logging.hpp>
#include <armnnDeserializer/IDeserializer.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <armnnUtils/DataLayoutIndexed.hpp>
#if ARMNN_MAJOR_VERSION >= 33 // Debian's is older, and has no ONNX parser
#include <armnnOnnxParser/IOnnxParser.hpp>
#endif

using namespace armnn;

static IRuntimePtr runtime(nullptr, nullptr);

static void Describe(const TensorInfo &info) {
    std::cout << GetDataTypeName(info.GetDataType()) << ' ' << info.GetShape() << ' '
              << info.GetNumBytes() << '\n';
}

template <typename Failure, typename Action> void Expect(const char *what, Action action) {
    try {
        action();
        std::cout << what << " passes\n";
    } catch (const Failure &) {
        std::cout << what << " throws\n";
    }
}

static void Run(const INetwork &network, const BindingPointInfo &input,
                const BindingPointInfo &output, bool imports) {
    OptimizerOptions options;
    options.m_Debug = !imports;
    std::vector<std::string> messages;
    IOptimizedNetworkPtr optimized =
        Optimize(network, {"Missing", Compute::CpuAcc, Compute::CpuRef}, runtime->GetDeviceSpec(),
                 options, Optional<std::vector<std::string> &>(messages));
    std::ostringstream dot, profile;
    optimized->SerializeToDot(dot);
    NetworkId id;
    std::string message;
    std::cout << runtime->LoadNetwork(id, std::move(optimized), message,
                                      INetworkProperties(imports, imports))
              << '\n';
    Describe(runtime->GetInputTensorInfo(id, input.first));
    Describe(output.second);

    std::vector<float> x(input.second.GetNumElements()), y(output.second.GetNumElements());
    for (size_t i = 0; i < x.size(); i++)
        x[i] = Dequantize(Quantize<uint8_t>(float(i % 37) / 30, 1.F / 255, 3), 1.F / 255, 3);
    const InputTensors inputs{{input.first, ConstTensor(input.second, x)}};
    const OutputTensors outputs{{output.first, Tensor(output.second, y.data())}};
    unsigned int seen = 0;
    runtime->RegisterDebugCallback(id, [&](LayerGuid, unsigned int, ITensorHandle *) { seen++; });
    runtime->GetProfiler(id)->EnableProfiling(true);
    std::cout << runtime->EnqueueWorkload(id, inputs, outputs) << '\n';
    runtime->GetProfiler(id)->Print(profile);
    runtime->GetProfiler(id)->EnableProfiling(false);
    std::cout << (seen > 0) << (dot.str().find("digraph") == 0)
              << (profile.str().find("inference_measurements") != std::string::npos) << '\n';
#if ARMNN_MAJOR_VERSION >= 33
    std::vector<float> again(y.size());
    const auto in = runtime->ImportInputs(id, inputs, MemorySource::Malloc);
    const auto out = runtime->ImportOutputs(
        id, {{output.first, Tensor(output.second, again.data())}}, MemorySource::Malloc);
    runtime->Execute(*runtime->CreateWorkingMemHandle(id), {}, {}, in, out);
    if (again != y)
        std::cout << "imported tensors give another result\n";
#endif
    for (float score : y)
        std::cout << std::fixed << std::setprecision(4) << score << '\n';
    Expect<InvalidArgumentException>("no input",
                                     [&] { runtime->EnqueueWorkload(id, {}, outputs); });
    std::cout << runtime->UnloadNetwork(id) << '\n';
}

int main(int count, char **words) {
    ConfigureLogging(true, false, LogSeverity::Fatal);
    ARMNN_LOG(info) << "unseen";
    ARMNN_LOG(fatal) << "seen " << 1;
    runtime = IRuntime::Create(IRuntime::CreationOptions());

    auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    Expect<FileNotFoundException>("no file", [&] { parser->CreateNetworkFromBinaryFile("none"); });
    Expect<ParseException>("no model",
                           [&] { parser->CreateNetworkFromBinary(std::vector<uint8_t>(64, 7)); });
    INetworkPtr network = parser->CreateNetworkFromBinaryFile(words[1]);
    const std::string inputName = parser->GetSubgraphInputTensorNames(0).at(0);
    const BindingPointInfo input = parser->GetNetworkInputBindingInfo(0, inputName);
    const BindingPointInfo output =
        parser->GetNetworkOutputBindingInfo(0, parser->GetSubgraphOutputTensorNames(0).at(0));
    std::cout
        << inputName << ' '
        << input.second.GetShape()[armnnUtils::DataLayoutIndexed(DataLayout::NHWC).GetWidthIndex()]
        << '\n';
    Expect<ParseException>("no name", [&] { parser->GetNetworkInputBindingInfo(0, "none"); });
    Expect<InvalidArgumentException>("no back end", [&] {
        if (!Optimize(*network, {"Missing"}, runtime->GetDeviceSpec()))
            throw InvalidArgumentException("older releases give a null pointer");
    });
    Run(*network, input, output, false);
    Run(*network, input, output, true);

    if (count > 4) {
        auto reader = armnnDeserializer::IDeserializer::Create();
        std::ifstream file(words[2], std::ios::binary);
        network = reader->CreateNetworkFromBinary(file);
        const auto in = reader->GetNetworkInputBindingInfo(0, words[3]),
                   out = reader->GetNetworkOutputBindingInfo(0, words[4]);
        Run(*network, {in.m_BindingId, in.m_TensorInfo}, {out.m_BindingId, out.m_TensorInfo},
            false);
    }
#if ARMNN_MAJOR_VERSION >= 33
    if (count > 5) {
        auto reader = armnnOnnxParser::IOnnxParser::Create();
        network = reader->CreateNetworkFromBinaryFile(words[5], {{"x", TensorShape({2, 3})}});
        Run(*network, reader->GetNetworkInputBindingInfo("x"),
            reader->GetNetworkOutputBindingInfo("y"), false);
    }
#endif
    runtime.reset();
}
