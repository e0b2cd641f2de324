"""`hashrig resume`."""

from hashrig.cli.control.client import CardFlag, RigFlag, pause_or_resume


def resume(device: CardFlag = None, rig: RigFlag = None) -> None:
    """Undo `hashrig pause`, and give a parked card another try."""
    pause_or_resume("resume", rig, device)
