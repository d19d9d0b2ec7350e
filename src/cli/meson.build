foreach feature : ['SMEARCTL_CUDA', 'SMEARCTL_MPI', 'SMEARCTL_C_LIME']
  features.set10(feature, features.get(feature, 0) == 1)
endforeach

sources += files(
  'option_values.c',
  'options.c',
)
sources += files('report.c')
