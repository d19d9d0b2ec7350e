sources += files('failure.c', 'memory.c', 'stop.c', 'suggest.c')
