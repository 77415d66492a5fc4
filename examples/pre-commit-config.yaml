repos:
  - repo: https://github.com/OWNER/tfk8s-doctor
    rev: v0.2.0
    hooks:
      - id: tfk8s-doctor
