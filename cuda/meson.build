# nvcc runs as a custom command: Meson's own CUDA support misses header changes and links the runtime dynamically.
nvcc = find_program('nvcc', required: get_option('cuda'))
release = '0'
library_folders = []
if nvcc.found()
  # nvcc may be a wrapper far from its toolkit, so it is asked: a dry run prints its settings.
  version = run_command(nvcc, '--version', check: false).stdout().split(', release ')
  release = version.get(1, '0').split(',')[0]
  foreach line : run_command(nvcc, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: false).stderr().split('\n')
    if line.startswith('#$ LIBRARIES=')
      foreach option : line.replace('"', ' ').split(' -L')
        library_folders += option.startswith('/') ? option.strip() : []
      endforeach
    elif line.startswith('#$ TOP=/')
      library_folders += line.split('#$ TOP=')[1].strip() / 'lib' # of a toolkit from pip or conda
    endif
  endforeach
endif
cuda = get_option('cuda').require(release.version_compare('>=12.0'), error_message: 'CUDA 12 is needed')
# Linked statically, so that the executable also starts where CUDA is not installed.
cudart = cc.find_library('cudart_static', dirs: library_folders, static: true, required: cuda)
with_cuda = cudart.found()
summary('GPU back end',
        with_cuda ? 'CUDA ' + release : 'none; it needs CUDA 12 or later, with nvcc on the path')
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

objects = {'device': ['device.cu'], 'transfer': ['transfer.cu'], 'payload': ['payload.cu'],
           'fourier': ['fourier.cu'], 'dense': ['dense.cu']}
foreach variant, variant_arguments : variants
  objects += {variant: ['kernels.cu', variant_arguments, '-DKERNELS=gpu_' + variant]}
endforeach
foreach name, recipe : objects
  sources += custom_target(
    name, input: recipe[0], output: name + '.o', depfile: name + '.d',
    command: [nvcc, nvcc_arguments, recipe.get(1, []), recipe.get(2, []), '-MD', '-MF', '@DEPFILE@', '-c',
              '@INPUT@', '-o', '@OUTPUT@'])
endforeach

libraries += [cudart, cc.find_library('stdc++'), cc.find_library('rt')]
