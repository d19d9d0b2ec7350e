<!-- APE-smeared links, and two Wuppertal-smeared point sources on them with their radii. -->
<job precision="double">
  <plaquette/>
  <polyakov/>
  <ape alpha="0.5" steps="25"/>
  <plaquette label="smeared"/>
  <write-gauge file="out/{name}.ape"/>
  <source type="point" at="0 0 0 0; 2 3 4 5">
    <wuppertal alpha="0.25" steps="50"/>
    <radius/>
    <write-source file="out/{name}.src{source}"/>
  </source>
</job>
