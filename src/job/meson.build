sources += files(
  'agenda.c',
  'needs.c',
  'plan.c',
  'unroll.c',
)
sources += files('document.c')
sources += files('schema.c')
sources += files('xml.c')
