- &check
  id: tfk8s-doctor
  name: tfk8s-doctor
  description: Predict the Kubernetes failures that this commit brings to a Terraform run.
  language: python
  entry: tfk8s-doctor hook
  # Not `types: [terraform]`, which misses .tofu and .tf.json, and all that a root reads.
  files: (?i)(\.(tf|tofu|tfvars|hcl|json|ya?ml|tpl|tftpl|tmpl|template|j2|tgz|tar\.gz|toml|helmignore)$|(^|/)templates/)
  types: []
  types_or: [file, symlink]
  # pre-commit names no deleted file, so the hook must run to look for them.
  always_run: true
  # One process sees all the files, and checks each root once.
  require_serial: true
  # Otherwise warnings are hidden whenever the hook passes.
  verbose: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
- <<: *check
  id: tfk8s-doctor-fix
  name: tfk8s-doctor (with edits)
  description: Make the safe edits, then predict the Kubernetes failures that are left.
  entry: tfk8s-doctor hook --edit
  stages: [pre-commit, manual]
