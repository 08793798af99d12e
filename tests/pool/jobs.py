"""Work for a worker, which imports it from here."""

import os
import re

import psutil


def itself():
    return os.getpid(), psutil.Process().nice()


def hold_the_interpreter(tell=lambda pid: None):
    """No other thread of the worker runs, and no handler of a signal."""
    tell(os.getpid())
    re.match("(a+)+b", "a" * 100)


def hoard():
    kept = []
    while True:
        kept.append(b"x" * 2**24)


def reserve(size):
    return len(bytes(size))


def take_the_lack_for_damage():
    try:
        return reserve(2**30)
    except MemoryError:
        raise ValueError from None


def print_and_ask(ask):
    print("A plug-in talks.", flush=True)
    return ask(20) + 1
