# The schema's bytes, as the initialiser that src/job/schema.c includes.
sources += custom_target(input: 'job.xsd', output: 'job_xsd.h', capture: true,
                         command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed -E "s/[0-9]+/&,/g"', '@INPUT@'])
