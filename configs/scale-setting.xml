<!-- t0, w0 and the topological charge by Wilson flow. Raise `time` beyond t0 and w0^2 on finer lattices.
     `smearctl report` takes the ensemble's t0 and w0 from the mean curve. -->
<job>
  <plaquette/>
  <flow time="10"/>
</job>
