/* Has Arm NN read a model and write it again, then runs what it wrote on CpuRef.
 *
 * usage: rewrite BACKENDS_FOLDER INPUT_COUNT OUTPUT_COUNT
 *
 * It reads draft.armnn and input_N, and writes model.armnn and output_N, in the present folder.
 */
#include <armnn/ArmNN.hpp>
#include <armnnDeserializer/IDeserializer.hpp>
#include <armnnSerializer/ISerializer.hpp>
#include <fstream>
#include <iterator>

using Bytes = std::vector<uint8_t>;

static Bytes read_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    return Bytes(std::istreambuf_iterator<char>(file), {});
}

static void rewrite() {
    auto network = armnnDeserializer::IDeserializer::Create()->CreateNetworkFromBinary(
        read_file("draft.armnn"));
    auto serializer = armnnSerializer::ISerializer::Create();
    serializer->Serialize(*network);
    std::ofstream file("model.armnn", std::ios::binary);
    serializer->SaveSerializedToStream(file);
}

static void run(const char *backends, int input_count, int output_count) {
    armnn::IRuntime::CreationOptions options;
    options.m_DynamicBackendsPath = backends;
    auto runtime = armnn::IRuntime::Create(options);
    auto network = armnnDeserializer::IDeserializer::Create()->CreateNetworkFromBinary(
        read_file("model.armnn"));
    armnn::NetworkId id;
    runtime->LoadNetwork(
        id, armnn::Optimize(*network, {armnn::Compute::CpuRef}, runtime->GetDeviceSpec()));

    std::vector<Bytes> arguments(input_count), results(output_count);
    armnn::InputTensors inputs;
    for (int i = 0; i < input_count; i++) {
        armnn::TensorInfo info = runtime->GetInputTensorInfo(id, i);
#if ARMNN_MAJOR_VERSION > 22
        info.SetConstant();
#endif
        arguments[i] = read_file("input_" + std::to_string(i));
        inputs.push_back({i, armnn::ConstTensor(info, arguments[i].data())});
    }
    armnn::OutputTensors outputs;
    for (int i = 0; i < output_count; i++) {
        armnn::TensorInfo info = runtime->GetOutputTensorInfo(id, i);
        results[i].resize(info.GetNumBytes());
        outputs.push_back({i, armnn::Tensor(info, results[i].data())});
    }
    if (runtime->EnqueueWorkload(id, inputs, outputs) != armnn::Status::Success)
        throw armnn::Exception("the run failed");
    for (int i = 0; i < output_count; i++)
        std::ofstream("output_" + std::to_string(i), std::ios::binary)
            .write(reinterpret_cast<const char *>(results[i].data()), results[i].size());
}

int main(int, char **argv) {
    rewrite();
    run(argv[1], std::stoi(argv[2]), std::stoi(argv[3]));
}
