mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
libraries += mpi
features.set10('SMEARCTL_MPI', mpi.found())
sources += files(mpi.found() ? 'ranks_mpi.c' : 'ranks_single.c')

sources += files(
  'allotment.c',
  'boundary.c',
  'engine.c',
  'exchange.c',
  'intake.c',
  'layout.c',
  'results.c',
  'stated.c',
  'survey.c',
  'sweep.c',
  'visit.c',
)

sources += files(
  'batch.c',
  'batch_run.c',
  'conflicts.c',
  'ensemble.c',
  'identity.c',
  'json_text.c',
  'log.c',
  'log_jsonl.c',
  'log_reader.c',
  'log_records.c',
  'log_repair.c',
  'log_tsv.c',
  'paths.c',
  'progress.c',
  'resume.c',
  'shard.c',
  'slurm.c',
)
