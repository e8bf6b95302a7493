"""Work for the job tests. The worker imports this, so it imports little."""

import os
import time

from models.errors import ThetalabError


def answer(text, progress):
    return text.encode()


def until(path, progress):
    while not path.exists():
        progress(1, 2)
        time.sleep(0.01)
    return b"released"


def refuse(progress):
    raise ThetalabError("The reason.")


def die(progress):
    os._exit(1)
