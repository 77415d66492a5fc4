"""`--fetch`: remote modules, from git, a registry or an archive, without Terraform."""
