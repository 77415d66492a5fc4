"""python -m tests.e2e.harness install"""

import argparse
import sys

from tests.e2e.harness.programs import CACHE_VARIABLE, HarnessError, cache, install

parser = argparse.ArgumentParser(
    prog="python -m tests.e2e.harness",
    description=f"Install what the end-to-end tests run. ${CACHE_VARIABLE} says where.",
)
parser.add_argument("verb", choices=["install"])
parser.parse_args()
try:
    install()
except HarnessError as error:
    sys.exit(f"error: {error}")
print(f"The end-to-end programs are in {cache()}")
