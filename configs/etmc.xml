<!-- ETMC style: APE-smeared links and Wuppertal-smeared point sources, twelve fields to a file.
     tmlqcd.xml writes the files that tmLQCD's solver reads.
     PLEGMA's alpha-APE is staple-weight here, and its alpha-gauss is alpha. -->
<job>
  <plaquette/>
  <ape staple-weight="0.5" projection="polar" steps="50"/>
  <plaquette label="smeared"/>
  <write-gauge file="out/{name}.etmc.ape"/>
  <source type="point" at="0 0 0 0; 2 3 4 5">
    <wuppertal alpha="0.2" steps="125"/>
    <radius/>
    <write-source format="etmc" file="out/{name}.etmc.x{x}y{y}z{z}t{t}"/>
  </source>
</job>
