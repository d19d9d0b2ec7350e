sources += files(
  'agenda.c',
  'document.c',
  'flow_chain.c',
  'log_size.c',
  'needs.c',
  'plan.c',
  'schema.c',
  'stability.c',
  'unroll.c',
  'xml.c',
)
