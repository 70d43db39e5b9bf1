"""Failures that a test injects: by route, or at random."""

import random
from dataclasses import dataclass
from fnmatch import fnmatchcase


@dataclass
class Fault:
    route: str
    status: int
    stored: bool = False  # The request takes effect, and only then fails.
    times: float = 1
    code: int = 0
    retry_after_s: float = 0.02
    is_global: bool = False

    def reply(self):
        if self.status == 429:
            wait = {"retry_after": self.retry_after_s, "global": self.is_global}
            return {"message": "You are being rate limited.", **wait}
        return {"message": "Injected by the test", "code": self.code}


class Faults:
    def __init__(self):
        self.planned = []
        self.scatter(seed=0, rate=0)

    def scatter(self, seed, rate):
        self.random, self.rate, self.struck = random.Random(seed), rate, set()

    def take(self, route, *, at_random=True):
        for fault in self.planned:
            if fault.times > 0 and fnmatchcase(route, fault.route):
                fault.times -= 1
                return fault
        # The next try gets through, since discord.py's back-off would soon outlast a test.
        if route in self.struck:
            self.struck.remove(route)
        elif at_random and self.random.random() < self.rate:
            self.struck.add(route)
            return Fault(route, *self.random.choice([(429, False), (429, False), (500, False), (502, True)]))
        return None
