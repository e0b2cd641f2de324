"""The process that lists the devices."""

from hashrig.devices.discovery import discover
from hashrig.mining.link import Link, leave

if __name__ == "__main__":
    Link.to_supervisor().send(discover()[0])
    leave()
