/* A stand-in for Arm NN's ExecuteNetwork, for the scripts that call it. */
#ifndef ULNA_CLI_ARMNN_EXECUTE_NETWORK_H
#define ULNA_CLI_ARMNN_EXECUTE_NETWORK_H

#define EXECUTE_NETWORK "ExecuteNetwork"

/* `argv[0]` is the command's name. Gives the exit status. */
int execute_network(int argc, char **argv);

#endif
