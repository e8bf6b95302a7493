"""Make sure that the tests have a Chromium and, where it can be installed, a Redis."""

import os
import shutil
import subprocess
import sys

from benchmarks.harness import installed_chromium

if __name__ == "__main__":
    # Debian's Chromium brings its system libraries with it. Ubuntu's is only a pointer to a snap.
    missing = ["chromium"] * (not installed_chromium()) + ["redis-server"] * (not shutil.which("redis-server"))
    if missing and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        for package in missing:
            subprocess.run(["apt-get", "install", "-y", "-qq", package], check=False)
    if not installed_chromium():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
