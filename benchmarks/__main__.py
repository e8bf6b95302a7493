"""`python -m benchmarks [NAME…]`"""

import sys

from benchmarks import commands, tuning

BENCHMARKS = {"tuning": tuning, "commands": commands}

for name in sys.argv[1:] or BENCHMARKS:
    BENCHMARKS[name].run()
