features.set10('SMEARCTL_CUDA', false)
sources += files('absent.c')
