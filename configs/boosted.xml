<!-- Momentum-smeared sources for a hadron that moves along z: one for the quark, and one with the opposite
     phase for the antiquark. The momentum is in units of 2 pi / L; docs/definitions.md gives its sign. -->
<job>
  <ape alpha="0.5" steps="25"/>
  <source type="point" at="0 0 0 0">
    <wuppertal alpha="0.25" steps="50" momentum="0 0 1.2"/>
    <write-source file="out/{name}.boost.plus"/>
  </source>
  <source type="point" at="0 0 0 0">
    <wuppertal alpha="0.25" steps="50" momentum="0 0 -1.2"/>
    <write-source file="out/{name}.boost.minus"/>
  </source>
</job>
