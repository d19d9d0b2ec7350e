<!-- Chroma style: APE_SMEAR with link_smear_fact 2.5, then GAUGE_INV_GAUSSIAN with wvf_param 4 and
     wvfIntPar 40, on a point and on a wall, as sources for Chroma's PROPAGATOR and for PyQUDA. -->
<job>
  <ape link-weight="2.5" projection="max-trace" steps="16"/>
  <source type="point" at="0 0 0 0">
    <wuppertal width="4" steps="40"/>
    <write-source file="out/{name}.chroma.point" format="chroma"/>
  </source>
  <source type="wall" t="0">
    <wuppertal width="4" steps="40"/>
    <write-source file="out/{name}.chroma.wall" format="chroma"/>
  </source>
</job>
