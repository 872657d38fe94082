name: patchlint
on: pull_request
permissions: { contents: read, pull-requests: write }
jobs:
  patchlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/patchlint@v0
