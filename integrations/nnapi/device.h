/* Devices: one for each of Ulna's back ends that can run here. They last as long as the library. */
#ifndef ULNA_INTEGRATIONS_NNAPI_DEVICE_H
#define ULNA_INTEGRATIONS_NNAPI_DEVICE_H

#include "nnapi/result.h"

#define NN_FEATURE_LEVEL ANEURALNETWORKS_FEATURE_LEVEL_7

struct ANeuralNetworksDevice {
    char name[64];
    const char *backend;
    DeviceTypeCode type;
};

/* NULL if memory ran out. */
ulna_runtime *nn_runtime(void);
/* ULNA_NNAPI_THREADS, or 0 for Ulna's choice. */
size_t nn_thread_count(void);

/* Checks a user's choice of devices, and gives the back ends that serve it, for free(). */
int nn_backends_for(const ANeuralNetworksDevice *const *devices, uint32_t count, char **backends);

#endif
