/* The commands: arguments in, exit status out. argv[0] is the command's name. */
#pragma once

enum exit_status { EXIT_DONE = 0, EXIT_SOME_FAILED = 1, EXIT_USAGE = 2, EXIT_STOPPED = 75 };

int command_run(int argc, char **argv);
int command_check(int argc, char **argv);
int command_info(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_convert(int argc, char **argv);
int command_generate(int argc, char **argv);
int command_report(int argc, char **argv);
int command_bench(int argc, char **argv);
