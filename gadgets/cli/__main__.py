"""`python -m gadgets.cli` is the `thetalab` command."""

import sys

from gadgets.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
