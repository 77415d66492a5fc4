# Asks the real cluster before a deploy. It holds credentials, so it runs only on reviewed code.
name: tfk8s-doctor live
on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  preflight:
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v5
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      # Give the job what your backend needs, so that the state can be pulled.
      - run: terraform -chdir=infra/production init -input=false
      - name: Write the kubeconfig
        env:
          CONTENT: ${{ secrets.KUBECONFIG }}
        run: (umask 077 && printf '%s\n' "$CONTENT" >"$RUNNER_TEMP/kubeconfig")
      - uses: OWNER/tfk8s-doctor@v0.2.0
        with:
          paths: infra/production
          var-files: infra/production/production.tfvars
          live: true
          kubeconfig: ${{ runner.temp }}/kubeconfig
          args: --strict
