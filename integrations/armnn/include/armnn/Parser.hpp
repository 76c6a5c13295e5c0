// What the parsers and the deserializer share. A binding id is a position among the inputs or
// outputs.
#ifndef ULNA_ARMNN_PARSER_HPP
#define ULNA_ARMNN_PARSER_HPP

#include <map>

#include "INetwork.hpp"

namespace armnn {
namespace detail {

class Parser {
  public:
    using Shapes = std::map<std::string, TensorShape>;

  protected:
    INetworkPtr Parse(const char *path, const Shapes &shapes = {}) {
        return Load(shapes, ulna_graph_load, path);
    }
    INetworkPtr Parse(const std::vector<uint8_t> &bytes, const Shapes &shapes = {}) {
        return Load(shapes, ulna_graph_load_memory, bytes.data(), bytes.size());
    }

    BindingPointInfo Find(bool isInput, const std::string &name) const {
        const std::vector<std::string> &names = m_Names[isInput];
        const auto found = std::find(names.begin(), names.end(), name);
        if (found == names.end())
            throw ParseException(std::string("the model has no ") +
                                 (isInput ? "input '" : "output '") + name + "'");
        const auto id = static_cast<LayerBindingId>(found - names.begin());
        return {id, m_Infos[isInput][static_cast<size_t>(id)]};
    }

    std::vector<std::string> m_Names[2]; // of the outputs, and of the inputs

  private:
    template <typename Function, typename... Source>
    INetworkPtr Load(const Shapes &shapes, Function load, Source... source) {
        auto options = Sized<ulna_load_options>();
        options.runtime = BackendRegistryInstance().Runtime().get();
        ulna_graph *graph = nullptr;
        Call<ParseException>(load, source..., &options, &graph);
        INetworkPtr network = INetwork::Own(new INetwork({graph, ulna_graph_release}));
        *this = Parser();
        for (size_t i = 0; i < ulna_graph_input_count(graph); i++) {
            SettleShape(graph, i, shapes);
            m_Names[true].push_back(ulna_graph_input(graph, i)->name);
            m_Infos[true].push_back(InfoOf(*ulna_graph_input(graph, i)));
            m_Infos[true].back().SetConstant();
        }
        for (size_t i = 0; i < ulna_graph_output_count(graph); i++) {
            m_Names[false].push_back(ulna_graph_output_name(graph, i));
            m_Infos[false].push_back(InfoOf(*ulna_graph_output(graph, i)));
        }
        return network;
    }

    // An input gets the shape that is given for it. Otherwise a dynamic dimension is 1.
    static void SettleShape(ulna_graph *graph, size_t index, const Shapes &shapes) {
        const ulna_tensor *input = ulna_graph_input(graph, index);
        const auto given = shapes.find(input->name);
        ulna_shape shape = input->shape;
        if (given == shapes.end() && ulna_shape_count(&shape) >= 0)
            return;
        if (given != shapes.end())
            shape.rank = static_cast<int32_t>(given->second.GetNumDimensions());
        for (int axis = 0; axis < shape.rank && axis < ULNA_MAX_RANK; axis++)
            if (given != shapes.end())
                shape.dims[axis] = given->second[static_cast<unsigned int>(axis)];
            else if (shape.dims[axis] == ULNA_UNKNOWN)
                shape.dims[axis] = 1;
        Call<ParseException>(ulna_graph_set_input_shape, graph, index, &shape);
    }

    std::vector<TensorInfo> m_Infos[2];
};

} // namespace detail
} // namespace armnn

#endif
