# The schema's bytes, as the initialiser that src/job/schema.c includes.
sources += custom_target(input: 'job.xsd', output: 'job_xsd.h', capture: true,
                         command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed -E "s/[0-9]+/&,/g"', '@INPUT@'])

install_subdir(meson.current_source_dir(), strip_directory: true, exclude_files: ['meson.build'],
               install_dir: get_option('datadir') / 'smearctl')
