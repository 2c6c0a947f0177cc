<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-mammoreader">
    <comment>mammoreader study or packet</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="mammoreader"/>
    <glob pattern="*.mrpacket"/>
    <glob pattern="*.mrstudy"/>
  </mime-type>
</mime-info>
