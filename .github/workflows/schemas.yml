name: Refresh the schemas
on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --editable . pytest
      - run: python -m scripts.refresh_catalog
      - run: pytest tests/kube/test_schema_table.py tests/kube/test_catalog_data.py
      - name: Propose the change
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add tfk8s_doctor/kube
          git diff --cached --quiet && exit
          git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Refresh the shipped schemas"
          gh auth setup-git
          git push --force origin HEAD:refs/heads/refresh-schemas
          [ -n "$(gh pr list --head refresh-schemas)" ] ||
            gh pr create --head refresh-schemas --title "Refresh the shipped schemas" \
              --body "Written by scripts/refresh_catalog.py."
