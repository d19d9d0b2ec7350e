# nvcc runs as a custom command: Meson's own CUDA support misses header changes and links the runtime dynamically.
nvcc = find_program('nvcc', required: get_option('cuda'))
release = nvcc.found() ? run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0] : '0'
with_cuda = get_option('cuda').require(release.version_compare('>=12.0'), error_message: 'CUDA 12 is needed').allowed()
summary('GPU back end', with_cuda ? 'CUDA ' + release : 'none; it needs the nvcc of CUDA 12 or later on the path')
features.set10('SMEARCTL_CUDA', with_cuda)
if not with_cuda
  sources += files('absent.c')
  subdir_done()
endif

nvcc_arguments = ['-std=c++17', '-O3', '-lineinfo', '-I', meson.project_source_root() / 'src',
                  '-Xcompiler=-Wall,-fPIC']
if get_option('werror')
  nvcc_arguments += ['-Werror=all-warnings']
endif
foreach architecture : get_option('cuda-architectures')
  nvcc_arguments += '-gencode=arch=compute_@0@,code=sm_@0@'.format(architecture)
endforeach
nvcc_arguments += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('cuda-architectures')[-1])

objects = {'device': ['device.cu'], 'transfer': ['transfer.cu'], 'payload': ['payload.cu']}
foreach variant, variant_arguments : variants
  objects += {variant: ['kernels.cu', variant_arguments, '-DKERNELS=gpu_' + variant]}
endforeach
foreach name, recipe : objects
  sources += custom_target(
    name, input: recipe[0], output: name + '.o', depfile: name + '.d',
    command: [nvcc, nvcc_arguments, recipe.get(1, []), recipe.get(2, []), '-MD', '-MF', '@DEPFILE@', '-c',
              '@INPUT@', '-o', '@OUTPUT@'])
endforeach

# Linked statically, so that the executable also starts where CUDA is not installed.
toolkit = import('fs').parent(import('fs').parent(run_command('realpath', nvcc, check: true).stdout().strip()))
libraries += [
  cc.find_library('cudart_static', dirs: [toolkit / 'lib64', toolkit / 'lib'], static: true),
  cc.find_library('stdc++'),
  cc.find_library('dl'),
  cc.find_library('rt'),
]
