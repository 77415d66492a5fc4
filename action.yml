name: tfk8s-doctor
description: Predict the Kubernetes failures of a Terraform or OpenTofu run, and show the way out.
branding:
  icon: activity
  color: purple

inputs:
  paths:
    description: Roots, or folders above them. One on each line.
    default: .
  var-files:
    description: Variable files, weakest first. One on each line.
    default: ""
  fail-on:
    description: >-
      What fails the step: `error`, `warning`, `unchecked` (errors, and changed objects that could
      not be checked) or `never`.
    default: error
  since:
    description: >-
      The git revision to take as applied. `auto` is the base of a pull request or a merge queue,
      and otherwise none. `none` compares with nothing.
    default: auto
  plan:
    description: >-
      A file with the `terraform show -json` of a saved plan, for the one root in `paths`. It takes
      the place of `since`.
    default: ""
  fetch:
    description: >-
      Get remote charts, modules and schemas (true or false). `auto` does, unless the files may
      come from a fork.
    default: auto
  cache:
    description: >-
      Keep what is fetched between runs (true or false). A pull request from a fork can read the
      cache, so turn it off if a public repository uses private modules or charts.
    default: "true"
  live:
    description: Ask each provider's cluster, and pull remote state (true or false).
    default: "false"
  kubeconfig:
    description: The kubeconfig for live mode, as FILE or ALIAS=FILE. One on each line.
    default: ""
  context:
    description: The context for live mode, as NAME or ALIAS=NAME. One on each line.
    default: ""
  sarif-file:
    description: Where to write a SARIF report, if anywhere.
    default: ""
  comment:
    description: >-
      Keep one comment with the report on the pull request (true or false). The job needs the
      permission `pull-requests: write`.
    default: "false"
  github-token:
    description: The token that writes the comment.
    default: ${{ github.token }}
  args:
    description: More arguments for `tfk8s-doctor check`. One on each line, with no quotes.
    default: ""
  working-directory:
    description: The folder that the other paths start from.
    default: .
  python-version:
    description: The Python to install for it. Empty for the job's own python3, 3.11 or later.
    default: "3.12"

outputs:
  exit-code:
    description: 0 if nothing reached the fail level, 1 if something did, 2 if the check could not be made.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      if: inputs.python-version != ''
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install tfk8s-doctor
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/action/install.sh"

    - id: base
      name: Find the revision to compare with
      if: inputs.plan == ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SINCE: ${{ inputs.since }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_sha }}
      run: bash "$GITHUB_ACTION_PATH/action/base.sh"

    - id: fetch
      name: Decide whether to fetch
      shell: bash
      env:
        FETCH: ${{ inputs.fetch }}
        CACHE: ${{ inputs.cache }}
        EVENT: ${{ github.event_name }}
        REPOSITORY: ${{ github.repository }}
        PULL_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
        RUN_REPOSITORY: ${{ github.event.workflow_run.head_repository.full_name }}
      run: bash "$GITHUB_ACTION_PATH/action/fetch.sh"

    - name: Keep what is fetched
      if: steps.fetch.outputs.cache != ''
      uses: actions/cache@v4
      with:
        path: ${{ steps.fetch.outputs.cache }}
        key: tfk8s-doctor-${{ github.job }}-${{ hashFiles('**/*.tf', '**/*.tofu', '**/*.tfvars', '**/*.hcl') }}
        restore-keys: tfk8s-doctor-${{ github.job }}-

    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        PYTHON_LIBRARIES: ${{ steps.install.outputs.library-path }}
        SINCE: ${{ steps.base.outputs.commit }}
        PATHS: ${{ inputs.paths }}
        PLAN: ${{ inputs.plan }}
        VAR_FILES: ${{ inputs.var-files }}
        FAIL_ON: ${{ inputs.fail-on }}
        FETCH: ${{ steps.fetch.outputs.fetch }}
        CACHE: ${{ steps.fetch.outputs.cache }}
        LIVE: ${{ inputs.live }}
        KUBECONFIGS: ${{ inputs.kubeconfig }}
        CONTEXTS: ${{ inputs.context }}
        SARIF_FILE: ${{ inputs.sarif-file }}
        ARGS: ${{ inputs.args }}
        COMMENT: ${{ inputs.comment }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"

    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && steps.install.outputs.program != '' }}
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.library-path }}
        REPORT: ${{ steps.check.outputs.report }}
        TOKEN: ${{ inputs.github-token }}
        PULL_NUMBER: ${{ github.event.pull_request.number }}
        # Checks of different things each keep a comment of their own.
        SUBJECT: >-
          ${{ github.workflow }} ${{ github.job }} ${{ inputs.working-directory }}
          ${{ inputs.paths }} ${{ inputs.var-files }} ${{ inputs.context }} ${{ inputs.args }}
      run: '"${PROGRAM%/*}/python" -I "$GITHUB_ACTION_PATH/action/comment.py"'
