name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
jobs:
  create:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: taiki-e/create-gh-release-action@v1
        with:
          changelog: CHANGELOG.md
          token: ${{ secrets.GITHUB_TOKEN }}
      - name: Attach the installer
        env:
          GH_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: |
          address="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          sed "s|@RELEASE@|$address|" scripts/install-release.sh > install-release.sh
          gh release upload "$GITHUB_REF_NAME" install-release.sh
  archives:
    needs: create
    strategy:
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      # .cargo/config.toml links the Linux programs statically.
      - uses: taiki-e/upload-rust-binary-action@v1
        with:
          bin: hookledger,hookledger-session-start,hookledger-prompt,hookledger-pre-tool,hookledger-post-tool,hookledger-stop,hookledger-pre-compact
          archive: hookledger-$target
          target: ${{ matrix.target }}
          checksum: sha256
          locked: true
          token: ${{ secrets.GITHUB_TOKEN }}
