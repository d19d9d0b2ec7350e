sources += files('failure.c', 'memory.c', 'stop.c', 'suggest.c')
sources += files('text_file.c')
