"""The share of the machine that this process may use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path

GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def memory_bytes() -> int:
    import resource  # Windows lacks it, and needs only `cores`

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_DATA, resource.RLIMIT_AS)]
    texts = [*_set_by_groups("", "memory.max"), *_set_by_groups("memory", "memory.limit_in_bytes")]
    return min(limit for limit in [*limits, *map(int, filter(str.isdecimal, texts))] if limit > 0)


def cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [text.split() for text in _set_by_groups("", "cpu.max")]
    shares = [math.ceil(int(quota) / int(period)) for quota, period in quotas if quota != "max"]
    return min([allowed or 1, *shares])


def _set_by_groups(controller: str, name: str) -> Iterator[str]:
    """A setting of our control group and of each above it. In version 2 no controller is named."""
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            for each in (own := Path(group.lstrip("/")), *own.parents):
                if (file := GROUPS / controller / each / name).exists():
                    yield file.read_text().strip()
