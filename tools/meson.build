install_data('plot', rename: 'smearctl-plot', install_dir: get_option('bindir'))
install_data('completion.bash', rename: 'smearctl',
             install_dir: get_option('datadir') / 'bash-completion/completions')
