sources += files(
  'batch.c',
  'batch_run.c',
  'blocks.c',
  'conflicts.c',
  'ensemble.c',
  'identity.c',
  'progress.c',
  'resume.c',
  'shard.c',
)
