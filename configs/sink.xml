<!-- Sink smearing of any solver's propagator, which is given back in that solver's own format:
       smearctl run sink.xml conf.* -D 'PROPAGATOR=props/{name}.prop'
     Smear the links and the sink as for the source. -->
<job>
  <stout rho="0.1" steps="10"/>
  <source type="file" file="{PROPAGATOR}">
    <wuppertal width="4" steps="40"/>
    <norm/>
    <write-source file="out/{name}.sink"/>
  </source>
</job>
