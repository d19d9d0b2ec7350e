sources += files(
  'json_text.c',
  'log_reader.c',
)
