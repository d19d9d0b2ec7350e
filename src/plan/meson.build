sources += files(
  'action_list.c',
  'flow_chain.c',
  'log_size.c',
  'memory_plan.c',
  'plan.c',
  'requirements.c',
  'stability.c',
  'unroll.c',
)
