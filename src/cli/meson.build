sources += files(
  'batch_command.c',
  'check.c',
  'option_values.c',
  'options.c',
  'run.c',
)
sources += files('report.c')
sources += files('convert.c', 'diff.c', 'field_scan.c', 'generate.c', 'info.c', 'inline_job.c')
