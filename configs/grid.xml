<!-- A smeared point source for Hadrons' MIO::LoadPropagator, which opens STEM.TRAJECTORY.bin. -->
<job>
  <stout rho="0.1" steps="10"/>
  <source type="point" at="0 0 0 0">
    <wuppertal width="4" steps="40"/>
    <write-source format="grid" file="out/source.{number}.bin"/>
  </source>
</job>
