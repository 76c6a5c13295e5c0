#include "lock.h"

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ulna._core", .m_size = -1};
    PyMethodDef *lists[] = {runtime_functions, graph_functions,    builder_functions,
                            model_functions,   session_functions,  generator_functions,
                            verify_functions,  quantize_functions, metadata_functions,
                            operator_functions};
    PyObject *module = watch_forks() ? PyModule_Create(&definition) : NULL;
    for (size_t i = 0; module && i < sizeof lists / sizeof *lists; i++)
        if (PyModule_AddFunctions(module, lists[i]) < 0)
            Py_CLEAR(module);
    return module;
}
