// usage: repeat_armnn BACKEND_FOLDER MODEL RUNS. Runs a TFLite model on zeros, with one thread of
// Arm NN's CpuAcc and no other back end.
#include <armnn/ArmNN.hpp>
#include <armnnTfLiteParser/ITfLiteParser.hpp>
#include <list>

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    armnn::IRuntime::CreationOptions creation;
    creation.m_DynamicBackendsPath = argv[1];
    auto runtime = armnn::IRuntime::Create(creation);
    auto parser = armnnTfLiteParser::ITfLiteParser::Create();
    auto network = parser->CreateNetworkFromBinaryFile(argv[2]);

    armnn::OptimizerOptionsOpaque options;
    options.AddModelOption(armnn::BackendOptions("CpuAcc", {{"NumberOfThreads", 1U}}));
    auto optimized = armnn::Optimize(*network, {"CpuAcc"}, runtime->GetDeviceSpec(), options);
    armnn::NetworkId id;
    if (runtime->LoadNetwork(id, std::move(optimized)) != armnn::Status::Success)
        return 1;

    std::list<std::vector<char>> buffers;
    armnn::InputTensors inputs;
    armnn::OutputTensors outputs;
    for (const auto &name : parser->GetSubgraphInputTensorNames(0)) {
        auto [binding, info] = parser->GetNetworkInputBindingInfo(0, name);
        info.SetConstant();
        inputs.push_back({binding, {info, buffers.emplace_back(info.GetNumBytes()).data()}});
    }
    for (const auto &name : parser->GetSubgraphOutputTensorNames(0)) {
        auto [binding, info] = parser->GetNetworkOutputBindingInfo(0, name);
        outputs.push_back({binding, {info, buffers.emplace_back(info.GetNumBytes()).data()}});
    }
    for (int runs = std::stoi(argv[3]); runs > 0; runs--)
        if (runtime->EnqueueWorkload(id, inputs, outputs) != armnn::Status::Success)
            return 1;
}
