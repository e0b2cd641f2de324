# A tag such as v0.2.0, which must match the version in pyproject.toml, becomes a release with its archives.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml
      - uses: mamba-org/setup-micromamba@v2
      - run: make dist
      - name: Mine with the Linux archive
        run: |
          sudo apt-get update -q
          sudo apt-get install -q -y pocl-opencl-icd
          tar -xf dist/*-linux-x86_64.tar.gz -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/hashrig-${GITHUB_REF_NAME#v}/hashrig" demo
      - uses: actions/upload-artifact@v4
        with:
          name: archives
          path: dist/hashrig-*

  start-on-windows:
    needs: build
    runs-on: windows-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archives
      - name: Load every plugin from the Windows archive
        shell: bash
        run: |
          7z x ./*-windows-x86_64.zip
          "./hashrig-${GITHUB_REF_NAME#v}/hashrig.exe" plugin list

  publish:
    needs: start-on-windows
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archives
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes hashrig-*
        env:
          GH_TOKEN: ${{ github.token }}
