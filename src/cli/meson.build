foreach feature : ['SMEARCTL_CUDA', 'SMEARCTL_MPI', 'SMEARCTL_C_LIME']
  features.set10(feature, features.get(feature, 0) == 1)
endforeach

sources += files(
  'batch_command.c',
  'check.c',
  'option_values.c',
  'options.c',
  'run.c',
)
sources += files('report.c')
sources += files('convert.c', 'diff.c', 'field_scan.c', 'generate.c', 'info.c', 'inline_job.c')
