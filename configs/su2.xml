<!-- Measurements on an SU(2) ensemble: plaquette, Polyakov loop, and Wilson loops on APE-smeared spatial
     links for the static potential. The number of colours comes from each file. -->
<job>
  <plaquette/>
  <polyakov/>
  <ape alpha="0.5" steps="20"/>
  <wilson-loops max-r="3" max-t="4" label="smeared"/>
</job>
