"""The process that lists the devices."""

from hashrig.devices.survey import survey
from hashrig.mining.link import Link, leave

if __name__ == "__main__":
    Link.to_supervisor().send(survey())
    leave()
