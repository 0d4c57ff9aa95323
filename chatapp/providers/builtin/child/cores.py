"""How many threads llama.cpp should use here. With more threads than cores it crawls."""

import math
import os
from contextlib import suppress
from pathlib import Path

# Beyond this a small model is bound by memory, not by arithmetic.
MAX_THREADS = 8


def usable_cores(root: Path = Path("/")) -> int:
    """The physical cores that this process may use, within its container's quota."""
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    siblings = "sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    cores = {_read(root / siblings.format(cpu)) or cpu for cpu in allowed}
    return max(1, int(min(len(cores), _quota(root), MAX_THREADS)))


def _quota(root: Path) -> float:
    groups = root / "sys/fs/cgroup"
    version_1 = f"{_read(groups / 'cpu/cpu.cfs_quota_us')} {_read(groups / 'cpu/cpu.cfs_period_us')}"
    own = Path(_read(root / "proc/self/cgroup").partition("0::/")[2])
    version_2 = [_read(groups / group / "cpu.max") for group in (own, *own.parents)]
    quota = math.inf
    for limit in (version_1, *version_2):
        match limit.split():
            case [time, period] if time.isdigit():
                quota = min(quota, int(time) / int(period))
    return quota


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text().strip()
    return ""
