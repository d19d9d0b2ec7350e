sources += files('document.c')
sources += files('schema.c')
sources += files('xml.c')
