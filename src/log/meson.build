sources += files(
  'json_text.c',
  'log.c',
  'log_jsonl.c',
  'log_reader.c',
  'log_repair.c',
  'log_runs.c',
  'log_tsv.c',
  'record_refill.c',
  'series_keys.c',
)
