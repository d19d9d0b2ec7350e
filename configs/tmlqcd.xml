<!-- A smeared point source for tmLQCD's invert: one file for each spin and colour, named BASE.NNNN.TT.II.
     On more than 99 time slices, tmLQCD wants {t:03}. -->
<job>
  <ape staple-weight="0.5" projection="polar" steps="50"/>
  <source type="point" at="0 0 0 0">
    <wuppertal alpha="0.2" steps="125"/>
    <write-source format="etmc" file="out/source.{number:04}.{t:02}.{field:02}"/>
  </source>
</job>
