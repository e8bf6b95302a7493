"""Make sure that the browser tests have a Chromium."""

import os
import shutil
import subprocess
import sys

from benchmarks.harness import installed_chromium

if __name__ == "__main__" and not installed_chromium():
    # Debian's package brings its system libraries with it. Ubuntu's is only a pointer to a snap.
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=False)
    if not installed_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
