# Lists all findings, those of a rebuild included, in the repository's Security tab.
name: tfk8s-doctor code scanning
on:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write
  actions: read # needed in a private repository

jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/tfk8s-doctor@v0.2.0
        with:
          fail-on: never
          sarif-file: tfk8s-doctor.sarif
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: tfk8s-doctor.sarif
          category: tfk8s-doctor
