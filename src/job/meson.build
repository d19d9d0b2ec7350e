sources += files(
  'agenda.c',
  'document.c',
  'needs.c',
  'plan.c',
  'schema.c',
  'unroll.c',
  'xml.c',
)
