<!-- The scales and the topology of an ensemble, in one pass: t0, w0, r0 and the susceptibility come from
     `smearctl report`. docs/tutorial.md explains each stage. The loops need 8 sites along each axis. -->
<job>
  <plaquette/>
  <polyakov/>
  <branch>
    <hyp links="time" alpha1="1" alpha2="1" alpha3="0.5"/>
    <ape alpha="0.5" steps="20"/>
    <wilson-loops max-r="8" max-t="8"/>
  </branch>
  <flow time="4" slices="true"/>
</job>
