/* A stable delegate's options, which come from the ArmNNSettings in a TFLiteSettings table. */
#ifndef ULNA_INTEGRATIONS_TFLITE_SETTINGS_TABLE_H
#define ULNA_INTEGRATIONS_TFLITE_SETTINGS_TABLE_H

#include "tflite/settings.h"

/* Creates settings from the table, which may be NULL. */
ulna_status tfl_settings_read(const void *table, tfl_settings **settings, ulna_error *error);

#endif
