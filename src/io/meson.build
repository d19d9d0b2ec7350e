sources += files(
  'ancestry.c',
  'checksum.c',
  'chroma_mod_read.c',
  'chroma_mod_write.c',
  'ensemble_labels.c',
  'field_file.c',
  'field_writer.c',
  'hirep.c',
  'history.c',
  'lime_as_stored.c',
  'lime_checksums.c',
  'lime_field.c',
  'lime_print.c',
  'lime_read.c',
  'lime_solver_labels.c',
  'lime_solvers.c',
  'lime_subset.c',
  'lime_write.c',
  'milc.c',
  'ms_dat.c',
  'nersc.c',
  'npy.c',
  'opening.c',
  'openqcd.c',
  'slice_cache.c',
  'slice_crcs.c',
  'byte_source.c',
  'sink.c',
  'stream.c',
  'su2hmc.c',
  'tags.c',
  'temporary.c',
  'tiled.c',
  'write_at.c',
  'unread.c',
)

# c-lime has no pkg-config file. A CMake installation describes itself; an autotools one does not.
c_lime = dependency('', required: false)
if not get_option('c-lime').disabled()
  c_lime = dependency('CLime', method: 'cmake', modules: ['CLime::lime'], include_type: 'system',
                      required: false)
endif
if not c_lime.found()
  c_lime = cc.find_library('lime', has_headers: ['lime.h'], required: get_option('c-lime'))
endif
libraries += c_lime
features.set10('SMEARCTL_C_LIME', c_lime.found())
sources += files(c_lime.found() ? 'lime_header_c_lime.c' : 'lime_header_embedded.c')
