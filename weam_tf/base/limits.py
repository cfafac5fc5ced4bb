"""The share of the machine that this process may use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

GROUPS = Path("/sys/fs/cgroup")  # the root of Linux's control groups
MEMBERSHIP = Path("/proc/self/cgroup")  # lists the control groups of this process


def memory_bytes() -> int:
    """Return the least of the physical memory, the resource limits and the cgroup limits."""
    import resource  # Windows lacks it, and needs only `cores`

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)]
    texts = [*_set_by_groups("", "memory.max"), *_set_by_groups("memory", "memory.limit_in_bytes")]
    return min(limit for limit in [*limits, *map(int, filter(str.isdecimal, texts))] if limit > 0)


def cores() -> int:
    """Return how many cores the process may use, given its CPU affinity and cgroup quotas."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [text.split() for text in _set_by_groups("", "cpu.max")]
    shares = [math.ceil(int(quota) / int(period)) for quota, period in quotas if quota != "max"]
    return min([allowed or 1, *shares])


def _set_by_groups(controller: str, name: str) -> Iterator[str]:
    """Yield the file `name` of this process's control group and of each of its ancestors.

    `controller` is empty for version 2 of control groups, which names no controller.
    """
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            for each in (own := Path(group.lstrip("/")), *own.parents):
                if (file := GROUPS / controller / each / name).exists():
                    yield file.read_text().strip()
