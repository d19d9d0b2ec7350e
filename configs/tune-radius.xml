<!-- The source's radius after every 10 Wuppertal steps, and its final profile, in one pass.
     Read the number of steps for the radius that you want from `smearctl report` or the plots. -->
<job>
  <ape alpha="0.5" steps="25"/>
  <source type="point" at="0 0 0 0; 2 3 4 5">
    <repeat times="9">
      <wuppertal alpha="0.25" steps="10"/>
      <radius/>
    </repeat>
    <wuppertal alpha="0.25" steps="10"/>
    <radius profile="true"/>
  </source>
</job>
