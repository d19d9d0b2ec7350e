<job>
  <plaquette/>
  <stout rho="0.1" steps="2"/>
  <plaquette label="smeared"/>
  <write-gauge file="out/{name}.ildg"/>
  <write-gauge file="out/{name}.nersc" format="nersc"/>
  <write-gauge file="out/{name}.milc" format="milc"/>
  <source type="point" at="0 1 0 1" spins="1">
    <wuppertal alpha="0.25" steps="2"/>
    <norm/>
    <write-source file="out/{name}.point" extent="slice"/>
  </source>
  <source type="z4" seed="5">
    <write-source file="out/{name}.z4" format="etmc" precision="single"/>
  </source>
  <source type="z2" seed="9007199254740993" spins="1" t="1">
    <write-source file="out/{name}.z2" precision="single"/>
  </source>
  <source type="file" file="stored">
    <wuppertal alpha="0.25"/>
    <write-source file="out/{name}.sink"/>
  </source>
</job>
