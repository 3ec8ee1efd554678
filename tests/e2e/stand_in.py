"""Sysfs trees whose PMUs are software events, so that hardware paths run on the real kernel.

No two events of a recording may be the same software event: Linux 6.12 gives the samples of both
the id of one. First touches are minor faults too, so tests turn them off.
"""

from pathlib import Path

MINOR_FAULTS = "event=0x5"
ALL_FAULTS = "event=0x2"
CPU_CLOCK = "event=0x0"
DUMMY = "event=0x9"


def core(loads=MINOR_FAULTS, **more):
    """The files of the least PEBS PMU. `more` adds events, or the list of `cpus`."""
    files = {"type": "1", "format/event": "config:0-7", "format/ldlat": "config1:0-15",
             "events/mem-loads": f"{loads},ldlat=3"}
    for name, text in more.items():
        files[name if name == "cpus" else f"events/{name.replace('_', '-')}"] = text
    return files


def sysfs(folder="sys", topology=True, **pmus):
    """Writes the PMUs, beside this machine's nodes if asked, and returns the environment."""
    root = Path(folder).resolve()
    for pmu, files in pmus.items():
        for name, text in files.items():
            path = root / "bus/event_source/devices" / pmu / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
    root.mkdir(exist_ok=True)
    if topology:
        (root / "devices").symlink_to("/sys/devices")
    return {"LOADSTONE_SYSFS": str(root)}
