/* Runs a model in TFLite's C interpreter with a stable delegate. The inputs' bytes come from
 * standard input, and the outputs' go to standard output.
 *
 * usage: opaque_host DELEGATE SETTINGS MODEL
 */
#include <dlfcn.h>
#include <stdio.h>

#include "tensorflow/lite/core/acceleration/configuration/c/stable_delegate.h"
#include "tensorflow/lite/core/c/c_api.h"

int main(int count, char **words) {
    static uint32_t settings[1024];
    FILE *file = count == 4 ? fopen(words[2], "rb") : NULL;
    void *library = file ? dlopen(words[1], RTLD_NOW) : NULL;
    if (!library || !fread(settings, 1, sizeof settings, file))
        return 2;
    const TfLiteStableDelegate *stable = dlsym(library, "TFL_TheStableDelegate");
    TfLiteOpaqueDelegate *delegate =
        stable->delegate_plugin->create((char *)settings + settings[0]);
    if (!delegate)
        return 1;

    TfLiteInterpreterOptions *options = TfLiteInterpreterOptionsCreate();
    TfLiteInterpreterOptionsAddDelegate(options, delegate);
    TfLiteInterpreter *interpreter =
        TfLiteInterpreterCreate(TfLiteModelCreateFromFile(words[3]), options);
    if (!interpreter || TfLiteInterpreterAllocateTensors(interpreter) != kTfLiteOk)
        return 1;
    for (int i = 0; i < TfLiteInterpreterGetInputTensorCount(interpreter); i++) {
        TfLiteTensor *input = TfLiteInterpreterGetInputTensor(interpreter, i);
        if (!fread(TfLiteTensorData(input), TfLiteTensorByteSize(input), 1, stdin))
            return 2;
    }
    if (TfLiteInterpreterInvoke(interpreter) != kTfLiteOk)
        return 1;
    for (int i = 0; i < TfLiteInterpreterGetOutputTensorCount(interpreter); i++) {
        const TfLiteTensor *output = TfLiteInterpreterGetOutputTensor(interpreter, i);
        fwrite(TfLiteTensorData(output), TfLiteTensorByteSize(output), 1, stdout);
    }
    TfLiteInterpreterDelete(interpreter);
    stable->delegate_plugin->destroy(delegate);
    return 0;
}
