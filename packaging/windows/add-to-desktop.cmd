@echo off
rem Makes packets and studies open in the bundle in this folder. For this user only.
set "program=%~dp0mammoreader-desktop.exe"
if not exist "%program%" set "program=%~dp0mammoreader-reader.exe"
for %%s in (.mrpacket .mrstudy) do reg add "HKCU\Software\Classes\%%s" /ve /d mammoreader /f
reg add "HKCU\Software\Classes\mammoreader\DefaultIcon" /ve /d "\"%program%\",0" /f
reg add "HKCU\Software\Classes\mammoreader\shell\open\command" /ve /d "\"%program%\" \"%%1\"" /f
pause
