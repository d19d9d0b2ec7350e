cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

# Each name stands for unit/test_<name>.c.
unit_tests = [
  'autocorrelation',
  'field_files',
  'planner',
  'reserved_pages',
  'series',
  'stage_table',
  'tsv',
]

foreach name : unit_tests
  test(name, executable('test_' + name, 'unit/test_' + name + '.c', dependencies: [core, cmocka]),
       suite: 'unit', timeout: 300)
endforeach

# smearctl, with the answers of a GPU that is not there.
if with_cuda
  stand_in = custom_target(
    'stand_in_gpu', input: 'stand_ins/gpu.cu', output: 'stand_in_gpu.o',
    command: [nvcc, nvcc_arguments, '-c', '@INPUT@', '-o', '@OUTPUT@'])
  wrapped = ['GetDeviceCount', 'SetDevice', 'GetDeviceProperties', 'GetDeviceProperties_v2', 'FuncGetAttributes']
  executable('smearctl-stand-in-gpu', stand_in, objects: smearctl.extract_all_objects(recursive: false),
             dependencies: core, link_language: 'c', link_args: '-Wl,--wrap=cuda' + ',--wrap=cuda'.join(wrapped))
endif

subdir('fuzz')

# The system's Python comes first, because that is the one for which distributions package numpy.
python = find_program('/usr/bin/python3', 'python3', required: get_option('tests'))
if python.found()
  foreach suite, paths : {'black-box': ['test', '--ignore=test/interop'], 'interop': ['test/interop']}
    test(suite, python, args: ['-m', 'pytest'] + paths, suite: suite, workdir: meson.project_source_root(),
         env: {'SMEARCTL': smearctl.full_path()}, depends: smearctl, timeout: 3600)
  endforeach
endif
