"""Changed manifests, judged by real Terraform and by tfk8s-doctor. See CONTRIBUTING.md."""
