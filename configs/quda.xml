<!-- A smeared point source as a set of twelve vectors, for QUDA's VectorIO and read_spinor_field. -->
<job>
  <ape alpha="0.5" steps="25"/>
  <source type="point" at="0 0 0 0">
    <wuppertal alpha="0.25" steps="50"/>
    <write-source format="quda" file="out/{name}.quda"/>
  </source>
</job>
