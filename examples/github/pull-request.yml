# Annotates what a pull request would break. It needs no credentials.
name: tfk8s-doctor
on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/tfk8s-doctor@v0.2.0
