import json
import subprocess
import sys

from scripts.generate_parser_tables import compile_grammar
from tfk8s_doctor.hcl.lalr import TABLES_PATH


def test_shipped_tables_are_those_of_the_installed_grammar():
    are_current = json.loads(TABLES_PATH.read_text()) == compile_grammar()
    assert are_current, "run: python -m scripts.generate_parser_tables"


def test_parsing_does_not_import_lark():
    program = (
        "import sys; from tfk8s_doctor.hcl.native import parse_file;"
        "parse_file('a = 1', ''); sys.exit('lark' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-B", "-c", program], cwd=TABLES_PATH.parents[2])
    assert run.returncode == 0
