sources += files(
  'autocorrelation.c',
  'ensemble.c',
  'ledger.c',
  'observables.c',
  'sequence.c',
  'summary.c',
  'table.c',
)
