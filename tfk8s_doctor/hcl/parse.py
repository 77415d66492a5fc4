"""Text to a syntax tree. Each function raises a located InputError for text that is not valid.

An expression's span takes in the parentheses around it, and the quotes of a lone interpolation.
"""

from tfk8s_doctor.hcl.json_blocks import parse_json_file, parse_json_variables
from tfk8s_doctor.hcl.native import parse_expression, parse_file, parse_template

__all__ = [
    "parse_expression",
    "parse_file",
    "parse_json_file",
    "parse_json_variables",
    "parse_template",
]
