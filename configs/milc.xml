<!-- A smeared point source for MILC: Dirac fields for dirac_field, and colour vectors for vector_field.
     The width is MILC's r0, and the steps its source_iters. -->
<job>
  <ape staple-weight="0.05" projection="max-trace" steps="20"/>
  <source type="point" at="0 0 0 0">
    <wuppertal width="3" steps="30"/>
    <write-source format="milc" file="out/{name}.milc.dirac"/>
  </source>
  <source type="point" at="0 0 0 0" spins="1">
    <wuppertal width="3" steps="30"/>
    <write-source format="milc" file="out/{name}.milc.colour"/>
  </source>
</job>
