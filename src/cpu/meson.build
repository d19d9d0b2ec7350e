sources += files('dense.c', 'device.c', 'fourier.c', 'free_memory.c', 'threads.c')

instruction_sets = {'baseline': ['-DLANE_BYTES=16']}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-DLANE_BYTES=32', '-mavx2', '-mfma'],
    'avx512': ['-DLANE_BYTES=64', '-mavx512f', '-mavx512dq', '-mavx512vl', '-mfma'],
  }
endif

# ISO C forbids fused multiply-adds and vector square roots unless asked. Matrices are passed by value, and
# must be taken apart into registers however large they are. Products keep the order in which they are
# written, whose sums are independent of one another.
site_arguments = ['-ffp-contract=fast', '-fno-math-errno'] + cc.get_supported_arguments(
  '--param=sra-max-scalarization-size-Ospeed=4096', '-fno-tree-ter')

foreach set, set_arguments : instruction_sets
  foreach variant, variant_arguments : variants
    name = set + '_' + variant
    back_ends += static_library(name, 'kernels.c', include_directories: includes, dependencies: openmp,
                                c_args: site_arguments + set_arguments + variant_arguments + ['-DKERNELS=' + name])
  endforeach
endforeach
