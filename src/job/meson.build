sources += files(
  'agenda.c',
  'document.c',
  'needs.c',
  'plan.c',
  'schema.c',
  'stability.c',
  'unroll.c',
  'xml.c',
)
