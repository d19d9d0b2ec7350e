sources += files('cases.c', 'sample.c', 'timing.c')
