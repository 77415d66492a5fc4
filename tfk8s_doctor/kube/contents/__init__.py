"""What goes wrong because of what a kubernetes_manifest holds. Nothing here does I/O."""

from tfk8s_doctor.kube.contents.fields import field_problems
from tfk8s_doctor.kube.contents.problem import Problem, path_text
from tfk8s_doctor.kube.contents.shape import scope_problems, shape_problems

__all__ = ["Problem", "field_problems", "path_text", "scope_problems", "shape_problems"]
