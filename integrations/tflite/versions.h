/* The versions of TFLite's builtins that the delegates know.
 *
 * A delegate sees options as a C struct of unknown length, so it cannot notice a new field. But a
 * converter raises an operator's version whenever it sets one. */
#ifndef ULNA_INTEGRATIONS_TFLITE_VERSIONS_H
#define ULNA_INTEGRATIONS_TFLITE_VERSIONS_H

int tfl_newest_version(const char *builtin);

#endif
