"""A repository of many roots, of which few touch Kubernetes."""

from pathlib import Path

from benchmarks import shapes
from benchmarks.workload import generate

_SETTINGS = """\
terraform {{
  backend "s3" {{
    bucket = "states"
    key    = "{name}"
  }}
}}
provider "aws" {{
  region = "eu-west-1"
}}
variable "environment" {{
  type = string
}}
"""
_QUEUE = """\
resource "aws_sqs_queue" "jobs_{n}" {{
  name                      = "${{var.environment}}-{name}-{n}"
  message_retention_seconds = var.environment == "prod" ? 1209600 : 86400
  redrive_allow_policy      = jsonencode({{ redrivePermission = "denyAll" }})
  tags = {{
    Environment = var.environment
    Team        = "{name}"
  }}
}}
output "queue_{n}" {{
  value = aws_sqs_queue.jobs_{n}.arn
}}
"""


def cloud_roots(size: int, folder: Path) -> Path:
    """That many roots of 100 cloud resources in three environments, and one of 20 manifests."""
    files = {}
    for name in (f"service-{n}" for n in range(size)):
        files[f"{name}/main.tf"] = _SETTINGS.format(name=name)
        for at in range(0, 100, 10):
            queues = (_QUEUE.format(name=name, n=n) for n in range(at, at + 10))
            files[f"{name}/queues_{at}.tf"] = "".join(queues)
        for environment in ("dev", "staging", "prod"):
            files[f"{name}/env/{environment}.tfvars"] = f'environment = "{environment}"\n'
    generate(20, folder / "cluster")
    return shapes.write_files(files, folder)
