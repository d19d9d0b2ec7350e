sources += files(
  'failure.c',
  'map.c',
  'memory.c',
  'paths.c',
  'pieces.c',
  'size_text.c',
  'stop.c',
  'suggest.c',
  'text_file.c',
  'worker.c',
)
