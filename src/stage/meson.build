# The elements of a job.
sources += files(
  'ape.c',
  'branch.c',
  'flow.c',
  'hyp.c',
  'norm.c',
  'overlap.c',
  'plaquette.c',
  'polyakov.c',
  'radius.c',
  'repeat.c',
  'source.c',
  'stout.c',
  'topology.c',
  'wilson_loops.c',
  'write_gauge.c',
  'write_source.c',
  'wuppertal.c',
)

# What they share.
sources += files(
  'flow_scale.c',
  'history.c',
  'observables.c',
  'outbox.c',
  'parameters.c',
  'report.c',
  'slab.c',
  'smearing.c',
  'source_batch.c',
  'source_file.c',
  'stage.c',
  'tally.c',
  'transfers.c',
)
sources += files('element.c')
sources += files('numbers.c')
sources += files('placeholders.c')
sources += files('positions.c')
sources += files('spelling.c')
