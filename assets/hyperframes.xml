<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-hyperframes-project">
    <comment>Hyperframes project</comment>
    <sub-class-of type="text/plain"/>
    <icon name="hyperframes"/>
    <!-- Other programs write RON too, so a project is told by its first lines. -->
    <magic>
      <match type="string" offset="0:8" value="version: ">
        <match type="string" offset="0:40" value="sources: ["/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-mcap">
    <comment>MCAP recording</comment>
    <glob pattern="*.mcap"/>
    <magic>
      <match type="string" offset="0" value="\x89MCAP0"/>
    </magic>
  </mime-type>
</mime-info>
