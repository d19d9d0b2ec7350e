# Each name stands for <name>.c. ./run builds the fuzzers; other builds only keep the targets compiling.
fuzz_targets = ['field_file', 'job', 'log', 'text']

fuzzing = '-fsanitize=fuzzer-no-link' in get_option('c_args')
if fuzzing
  # Without the back ends, which parse nothing and take minutes to instrument.
  parsers = static_library('parsers', sources, include_directories: includes, dependencies: libraries)
  fuzzers = []
endif
foreach name : fuzz_targets
  if fuzzing
    fuzzers += executable(name, name + '.c', link_with: parsers, link_args: '-fsanitize=fuzzer',
                          include_directories: includes, dependencies: libraries)
  else
    static_library('fuzz_' + name, name + '.c', include_directories: includes, dependencies: libraries)
  endif
endforeach
if fuzzing
  alias_target('fuzzers', fuzzers)
endif
