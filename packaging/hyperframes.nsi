; Installs for the one user, so it needs no administrator.
Target amd64-unicode
!include MUI2.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Hyperframes"
!define FOLDER_KEY "Software\Classes\Directory\shell\Hyperframes"
!define PROGRAM_KEY "Software\Classes\Applications\hyperframes.exe"
!define PATH_KEY "Software\Microsoft\Windows\CurrentVersion\App Paths\hyperframes.exe"

Name "Hyperframes"
OutFile "${OUT}"
InstallDir "$LOCALAPPDATA\Programs\Hyperframes"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma

!define MUI_ICON "../assets/icon.ico"
!define MUI_UNICON "../assets/icon.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\hyperframes.exe"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Section
  SetOutPath "$INSTDIR"
  File /r "${ROOT}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Hyperframes.lnk" "$INSTDIR\hyperframes.exe"
  CreateShortcut "$SMPROGRAMS\Hyperframes commands.lnk" "$SYSDIR\cmd.exe" '/k set "PATH=$INSTDIR;%PATH%" & cd /d "%USERPROFILE%"'

  ; It is offered for folders and under "Open with", and becomes the default for nothing.
  WriteRegStr HKCU "${FOLDER_KEY}" "" "Open in Hyperframes"
  WriteRegStr HKCU "${FOLDER_KEY}" Icon "$INSTDIR\hyperframes.exe"
  WriteRegStr HKCU "${FOLDER_KEY}\command" "" '"$INSTDIR\hyperframes.exe" "%1"'
  WriteRegStr HKCU "${PROGRAM_KEY}\shell\open\command" "" '"$INSTDIR\hyperframes.exe" "%1"'
  WriteRegStr HKCU "${PATH_KEY}" "" "$INSTDIR\hyperframes.exe"

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName Hyperframes
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\hyperframes.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
SectionEnd

; Preferences, unsaved work and the cache stay.
Section Uninstall
  !include "${REMOVE}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\Hyperframes.lnk"
  Delete "$SMPROGRAMS\Hyperframes commands.lnk"
  DeleteRegKey HKCU "${FOLDER_KEY}"
  DeleteRegKey HKCU "${PROGRAM_KEY}"
  DeleteRegKey HKCU "${PATH_KEY}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
