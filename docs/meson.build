custom_target(input: 'smearctl.1.in', output: 'smearctl.1', capture: true,
              command: [find_program('../tools/man-page'), smearctl, '@INPUT@'],
              install: true, install_dir: get_option('mandir') / 'man1')
install_subdir(meson.current_source_dir(), strip_directory: true, exclude_files: ['meson.build', 'smearctl.1.in'],
               install_dir: get_option('datadir') / 'doc/smearctl')
