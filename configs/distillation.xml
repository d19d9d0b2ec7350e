<!-- The basis of distillation, or LapH smearing: the lowest eigenvectors of the Laplacian on each time slice,
     in Chroma's format. Derivative operators need the same smeared links. A real lattice takes 64 vectors or more. -->
<job>
  <stout rho="0.1" steps="20"/>
  <write-gauge file="out/{name}.stout"/>
  <eigenvectors count="16" format="chroma" file="out/{name}.mod"/>
</job>
