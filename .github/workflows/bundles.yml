# Builds both bundles on Windows and macOS. Untested: see docs/install.md.
name: bundles
on: workflow_dispatch
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install . pyinstaller
      - run: pyinstaller --noconfirm packaging/mammoreader.spec -- --reader
      - run: pyinstaller --noconfirm packaging/mammoreader.spec
      - if: runner.os == 'Windows'
        run: |
          choco install nsis --yes
          export PATH="$PATH:/c/Program Files (x86)/NSIS"
          for name in mammoreader-reader mammoreader; do
            python packaging/windows/package.py dist/$name && rm -r dist/$name
          done
      # An artifact's zip would drop the links and permissions that a macOS application needs.
      - run: tar -czf bundles.tar.gz -C dist .
      - uses: actions/upload-artifact@v4
        with:
          name: mammoreader-${{ matrix.os }}
          path: bundles.tar.gz
