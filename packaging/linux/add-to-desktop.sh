#!/bin/sh
# Adds the bundle in this folder to the menu, and makes packets open in it. For this user only.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
share=${XDG_DATA_HOME:-$HOME/.local/share}
program=$here/mammoreader
[ -x "$program" ] || program=$here/mammoreader-reader

mkdir -p "$share/applications" "$share/mime/packages" "$share/icons/hicolor/scalable/apps"
cp "$here/mammoreader.svg" "$share/icons/hicolor/scalable/apps/"
cp "$here/mammoreader-mime.xml" "$share/mime/packages/"
quoted=$(printf %s "$program" | sed 's/["`$]/\\\\&/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/mammoreader.desktop"
    printf 'Exec="%s" %%f\n' "$quoted"
} >"$share/applications/mammoreader.desktop"
update-mime-database "$share/mime"
update-desktop-database "$share/applications"
echo "Packets now open with $program."
