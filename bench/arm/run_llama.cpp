// usage: run_llama DECODER flash|plain PROMPT_LENGTH. As run_ulna.c, for llama.cpp.
#include <cstdlib>
#include <cstring>
#include <llama.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    ggml_backend_load_all();
    llama_model *model = llama_model_load_from_file(argv[1], llama_model_default_params());
    llama_context_params options = llama_context_default_params();
    options.n_ctx = 256;
    options.n_threads = options.n_threads_batch = 1;
    options.flash_attn_type = strcmp(argv[2], "flash") == 0 ? LLAMA_FLASH_ATTN_TYPE_ENABLED
                                                            : LLAMA_FLASH_ATTN_TYPE_DISABLED;
    llama_context *context = model ? llama_init_from_model(model, options) : nullptr;
    for (llama_token token = 0; context && token <= atoi(argv[3]); token++) {
        if (token == atoi(argv[3]))
            getppid();
        if (llama_decode(context, llama_batch_get_one(&token, 1)) || !llama_get_logits(context))
            return EXIT_FAILURE;
    }
    getppid();
    return context ? EXIT_SUCCESS : EXIT_FAILURE;
}
