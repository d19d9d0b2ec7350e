<!-- Wall sources in Coulomb gauge: a Dirac wall for Chroma, and a staggered corner wall for MILC.
     A wall has a meaning only in a fixed gauge, so the solver must read the links written here, not the input. -->
<job>
  <gauge-fix type="coulomb"/>
  <write-gauge file="out/{name}.coulomb"/>
  <source type="wall" t="0">
    <write-source format="chroma" file="out/{name}.wall"/>
  </source>
  <source type="wall" t="0" sites="corner" spins="1">
    <write-source format="milc" file="out/{name}.corner"/>
  </source>
</job>
