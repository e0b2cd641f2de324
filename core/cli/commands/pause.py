"""`hashrig pause`."""

from hashrig.cli.control.client import CardFlag, RigFlag, pause_or_resume


def pause(device: CardFlag = None, rig: RigFlag = None) -> None:
    """Pause the miner on this machine, until `hashrig resume` or a restart."""
    pause_or_resume("pause", rig, device)
