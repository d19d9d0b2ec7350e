sources += files(
  'boundary.c',
  'collective.c',
  'config_run.c',
  'engine.c',
  'halo.c',
  'header_values.c',
  'load.c',
  'mailbox.c',
  'placement.c',
  'publish.c',
  'scheduler.c',
  'slab_reader.c',
  'slurm.c',
  'validate.c',
)

mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
libraries += mpi
features.set10('SMEARCTL_MPI', mpi.found())
sources += files(mpi.found() ? 'ranks_mpi.c' : 'ranks_single.c')
