sources += files(
  'action_list.c',
  'log_size.c',
  'memory_plan.c',
  'plan.c',
  'requirements.c',
  'schedule.c',
  'stability.c',
  'unroll.c',
)
