"""The garbage collector, tuned for a server."""

import gc


def settle_memory() -> None:
    """Once the libraries are loaded."""
    # Their objects live as long as the server. Collecting among them stalls a request for 100 ms.
    gc.freeze()
    # Drawing a large region makes tens of thousands of objects, none of them in a cycle.
    gc.set_threshold(50_000)
