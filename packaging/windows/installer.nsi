; Installs a bundle for one user, with no administrator. `package.py` defines NAME, TITLE, VERSION,
; PROGRAM, FOLDER, REMOVAL and OUT.
!if /FileExists "${NSISDIR}/Stubs/zlib-amd64-unicode"
    Target amd64-unicode
!else
    Unicode true
!endif
!include LogicLib.nsh
!include MUI2.nsh

!define CLASSES "Software\Classes"
!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\${NAME}"

Name "${TITLE}"
OutFile "${OUT}"
RequestExecutionLevel user
ManifestDPIAware true
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation
BrandingText "Research software, not a medical device"

!define MUI_ICON "${FOLDER}/_internal/mammoreader.ico"
!define MUI_UNICON "${MUI_ICON}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "${TITLE} is installed for you alone, and needs no \
    administrator. Afterwards, a double click opens a packet or a study."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "This removes the program. Your packets, studies and answers \
    stay where they are."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows lets nobody write to a program that is running.
!macro RequireClosed program
    ${DoWhile} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        MessageBox MB_RETRYCANCEL "Close ${TITLE} first. Recorded answers are safe." \
            /SD IDCANCEL IDRETRY +2
        Abort "${TITLE} is still open. Nothing was changed."
    ${Loop}
!macroend

; With both bundles installed the full one opens the files, and with neither nothing does.
!macro Associate suffix
    ReadRegStr $0 HKCU "${CLASSES}\mammoreader.file" ""
    ReadRegStr $1 HKCU "${CLASSES}\mammoreader-reader.file" ""
    ${If} $0 != ""
        WriteRegStr HKCU "${CLASSES}\${suffix}" "" "mammoreader.file"
    ${ElseIf} $1 != ""
        WriteRegStr HKCU "${CLASSES}\${suffix}" "" "mammoreader-reader.file"
    ${Else}
        DeleteRegKey HKCU "${CLASSES}\${suffix}"
    ${EndIf}
!macroend

!macro AssociateOurFiles
    !insertmacro Associate .mrpacket
    !insertmacro Associate .mrstudy
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)" ; SHCNE_ASSOCCHANGED
!macroend

Section
    !insertmacro RequireClosed "${NAME}.exe"
    !insertmacro RequireClosed "${PROGRAM}"
    ; A library left by an older release could be loaded in place of this one's.
    ${If} ${FileExists} "$INSTDIR\uninstall-${NAME}.exe"
        ExecWait '"$INSTDIR\uninstall-${NAME}.exe" /S _?=$INSTDIR'
    ${EndIf}
    ${If} ${FileExists} "$INSTDIR\_internal\mammoreader.ico"
        MessageBox MB_OK "$INSTDIR holds another copy of mammoreader. Choose another folder." /SD IDOK
        Abort "Nothing was changed."
    ${EndIf}
    SetOutPath "$INSTDIR"
    File /r /x add-to-desktop.cmd "${FOLDER}/*"
    WriteUninstaller "$INSTDIR\uninstall-${NAME}.exe"
    SetOutPath "$DOCUMENTS" ; Where the shortcut starts, and so where its file dialogs do.
    CreateShortcut "$SMPROGRAMS\${TITLE}.lnk" "$INSTDIR\${PROGRAM}"

    WriteRegStr HKCU "${CLASSES}\${NAME}.file" "" "mammoreader study or packet"
    WriteRegStr HKCU "${CLASSES}\${NAME}.file\DefaultIcon" "" "$INSTDIR\${PROGRAM},0"
    WriteRegStr HKCU "${CLASSES}\${NAME}.file\shell\open\command" "" '"$INSTDIR\${PROGRAM}" "%1"'
    !insertmacro AssociateOurFiles

    WriteRegStr HKCU "${ENTRY}" DisplayName "${TITLE}"
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\${PROGRAM}"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall-${NAME}.exe"'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
SectionEnd

Section Uninstall
    !insertmacro RequireClosed "${NAME}.exe"
    !insertmacro RequireClosed "${PROGRAM}"
    ; Each installed file by name, and folders only if empty: someone may keep a packet here.
    !include /CHARSET=UTF8 "${REMOVAL}"
    Delete "$INSTDIR\uninstall-${NAME}.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\${TITLE}.lnk"
    DeleteRegKey HKCU "${CLASSES}\${NAME}.file"
    DeleteRegKey HKCU "${ENTRY}"
    !insertmacro AssociateOurFiles
SectionEnd
