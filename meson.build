project('smearctl', 'c', version: '0.2.0', meson_version: '>=0.61',
        default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release'])

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-Wshadow', '-Wconversion', '-Wformat=2',
                      '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wdouble-promotion', '-Wvla',
                      language: 'c')

includes = include_directories('src')
openmp = dependency('openmp')
libraries = [
  dependency('libxml-2.0', include_type: 'system'),
  dependency('jansson', version: '>=2.13'),
  dependency('libdeflate'),
  dependency('fftw3f'),
  openmp,
  dependency('threads'),
  cc.find_library('m'),
  cc.find_library('dl'),
]
cc.has_header('Random123/philox.h', required: true)

# Site arithmetic is compiled once for each of these, on either back end.
variants = {
  'single_2': ['-DREAL_BYTES=4', '-DNC=2'],
  'single_3': ['-DREAL_BYTES=4', '-DNC=3'],
  'double_2': ['-DREAL_BYTES=8', '-DNC=2'],
  'double_3': ['-DREAL_BYTES=8', '-DNC=3'],
}

# Each folder adds to these. `features` becomes build_features.h.
sources = []
back_ends = []
features = configuration_data()
features.set_quoted('SMEARCTL_VERSION', meson.project_version())

subdir('src/base')
subdir('src/cpu')
subdir('cuda')
subdir('src/io')
subdir('src/log')
subdir('configs')
subdir('src/job')
subdir('src/field')
subdir('src/stage')
subdir('src/plan')
subdir('src/engine')
subdir('src/batch')
subdir('src/report')
subdir('src/bench')
subdir('src/cli')

configure_file(output: 'build_features.h', configuration: features)
includes = [includes, include_directories('.')]
core = declare_dependency(
  link_with: static_library('core', sources, include_directories: includes, dependencies: libraries,
                            link_whole: back_ends),
  include_directories: includes, dependencies: libraries)
smearctl = executable('smearctl', 'src/main.c', dependencies: core, install: true)

subdir('docs')
subdir('tools')
subdir('test')
