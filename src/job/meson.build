sources += files(
  'columns.c',
  'document.c',
  'element.c',
  'name_number.c',
  'numbers.c',
  'parameters.c',
  'placeholders.c',
  'position_file.c',
  'positions.c',
  'schema.c',
  'spelling.c',
  'xml.c',
)
