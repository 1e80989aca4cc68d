"""Whether a folder lies on a network file system."""

from pathlib import Path

import psutil

_NETWORK = {
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "9p", "webdav", "davfs"),
    *("lustre", "gpfs", "beegfs", "ceph", "glusterfs", "sshfs", "rclone", "s3fs", "gcsfuse"),
}


def _network_kind(folder: Path) -> str | None:
    folder = folder.resolve()
    if folder.drive.startswith("\\\\"):
        return "a Windows share"
    holders = [disk for disk in psutil.disk_partitions(all=True) if folder.is_relative_to(disk.mountpoint)]
    if not holders:
        return None
    # Of several mounts at one place, the last hides the others.
    disk = max(reversed(holders), key=lambda disk: len(disk.mountpoint))
    is_remote = disk.fstype.lower().removeprefix("fuse.") in _NETWORK or "remote" in disk.opts.split(",")
    return disk.fstype if is_remote else None


def network_warning(folder: Path) -> str | None:
    """A warning if `folder` is on a network file system, or else None.

    SQLite's write-ahead log relies on shared memory, which works only among the processes of one machine.
    """
    if kind := _network_kind(folder):
        return (
            f"{folder} is on a network file system ({kind}), where a study's database can be corrupted. "
            "Set SILVER_HOME to a folder on this machine's own disk before anyone takes part."
        )
    return None
