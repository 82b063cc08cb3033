"""Say where a run is as its time runs out.

Where there is fork(), the clock is in another process. A thread would make
fork() warn, and SIGALRM is the tests' to use.
"""

import _signal
import _thread
import os
import sys
import time


def watch(timeout: float, note: object) -> None:
    """Call note with the main thread's frame, from half of the timeout on."""
    if not hasattr(os, "fork"):
        _thread.start_new_thread(watch_from_thread, (_thread.get_ident(), timeout, note, time.sleep))
        return
    # SIGURG is ignored by default, so it does no harm once a test has reset it.
    _signal.signal(_signal.SIGURG, lambda _number, frame: note(frame))
    watched = os.getpid()
    ended, _held_open = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            if os.fork() == 0:  # a grandchild, which no test's wait() finds
                watch_from_process(watched, ended, timeout)
        finally:
            os._exit(0)
    os.close(ended)
    os.waitpid(child, 0)


def watch_from_process(watched: int, ended: int, timeout: float) -> None:
    os.dup2(ended, 0)
    os.closerange(1, 256)
    sys.path.sort(key=lambda entry: "lib-dynload" not in entry)  # the project may have a select.py
    import select

    pause = timeout / 2
    while not select.select([0], [], [], pause)[0]:
        os.kill(watched, _signal.SIGURG)
        pause = timeout / 10


def watch_from_thread(main: int, timeout: float, note: object, sleep: object) -> None:
    sleep(timeout / 2)
    while True:
        note(sys._current_frames().get(main))
        sleep(timeout / 10)
