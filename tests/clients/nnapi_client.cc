// TFLite's own NNAPI delegate, as an external delegate. Its options are "device" and, to go through
// the support-library table, "library".
#include <dlfcn.h>

#include <cstring>

#include "tensorflow/lite/delegates/nnapi/nnapi_delegate.h"
#include "tensorflow/lite/nnapi/sl/public/NeuralNetworksSupportLibraryImpl.h"

extern "C" TfLiteDelegate *tflite_plugin_create_delegate(char **keys, char **values, size_t count,
                                                         void (*)(const char *)) {
    tflite::StatefulNnApiDelegate::Options options;
    options.max_number_delegated_partitions = 0;
    options.use_burst_computation = true;
    void *library = nullptr;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(keys[i], "device") == 0)
            options.accelerator_name = values[i];
        else
            library = dlopen(values[i], RTLD_NOW);
    }
    if (!library)
        return new tflite::StatefulNnApiDelegate(options);
    auto entry =
        (const NnApiSLDriverImplFL5 *(*)())dlsym(library, "ANeuralNetworks_getSLDriverImpl");
    return new tflite::StatefulNnApiDelegate(entry(), options);
}

extern "C" void tflite_plugin_destroy_delegate(TfLiteDelegate *delegate) {
    delete static_cast<tflite::StatefulNnApiDelegate *>(delegate);
}
