"""An amdgpu card's files, after the kernel's documentation and its tables. sysfs.c sends it the writes."""

import copy
import errno
import socketserver
from pathlib import Path

PCI = "0000:e2:00.0"
GENERATIONS = {
    "polaris": {
        "s": {0: [300, 750], 1: [1077, 1000], 2: [1244, 1100], 3: [1366, 1150]},
        "m": {0: [300, 750], 1: [2000, 950]},
        "range": {"s": (300, 2000), "m": (300, 2250)},
    },
    "rdna2": {
        "s": {0: [500], 1: [2604]},
        "m": {0: [97], 1: [1000]},
        "range": {"s": (500, 2800), "m": (674, 1075)},
    },
    "rdna4": {"offset": 0, "m": {0: [97], 1: [1258]}, "range": {"offset": (-500, 1000), "m": (97, 1500)}},
}
_LABELS = {"s": "SCLK", "m": "MCLK", "offset": "SCLK_OFFSET"}
_OWN_CURVE = [[0, 0]] * 5


class AmdCard(socketserver.UnixStreamServer):
    """Clocks and the fan curve take effect when they are committed. `error` is the answer to every write."""

    def __init__(self, root, address, generation):
        super().__init__(str(address), None)
        self.folder, self.error = root / "bus/pci/devices" / PCI, 0
        table = copy.deepcopy(GENERATIONS[generation])
        self._range = table.pop("range")
        self._staged = table | ({"curve": list(_OWN_CURVE)} if generation == "rdna4" else {})
        self.state = copy.deepcopy(self._staged) | {"level": "auto", "power1_cap": 203_000_000}
        if generation != "rdna4":
            self.state |= {"pwm1_enable": 2, "pwm1": 80}
        self._found = copy.deepcopy(self.state)
        self.sensors(power1_cap_min=100_000_000, power1_cap_max=250_000_000, temp1_input=60_000)
        self._publish()

    @property
    def changed(self):
        automatic = ["pwm1"] if self.state.get("pwm1_enable") == 2 else []
        return {k: v for k, v in self.state.items() if v != self._found[k] and k not in automatic}

    def sensors(self, **files):
        for name, value in files.items():
            self._put(f"hwmon/hwmon3/{name}", value)

    def finish_request(self, request, _):
        path, text = request.recv(4096).decode().split("\0")
        error = self.error or (0 if self._store(Path(path).name, text.split()) else errno.EINVAL)
        self._publish()
        request.send(bytes([error]))

    def _store(self, name, words):
        state = self.state
        match name, words:
            case "power1_cap", [value] if 100e6 <= int(value) <= 250e6:
                state[name] = int(value)
            case "pwm1_enable", ["0" | "1" | "2" as mode]:
                state[name] = int(mode)
            case "pwm1", [value] if state["pwm1_enable"] == 1 and 0 <= int(value) <= 255:
                state[name] = int(value)
            case "power_dpm_force_performance_level", ["auto" | "manual" as level]:
                state["level"] = level
            case "pp_od_clk_voltage" | "fan_curve", ["c"]:
                state |= copy.deepcopy(self._staged)
            case "pp_od_clk_voltage", [clock, *numbers] if state["level"] == "manual":
                return self._stage_clock(clock, *map(int, numbers))
            case "fan_curve", ["r"]:
                self._staged["curve"] = list(_OWN_CURVE)
            case "fan_curve", [i, degrees, percent] if (
                25 <= int(degrees) <= 100 and 15 <= int(percent) <= 100
            ):
                self._staged["curve"][int(i)] = [int(degrees), int(percent)]
            case _:
                return False
        return True

    def _stage_clock(self, clock, first, *values):
        if clock == "s" and "offset" in self._staged:
            low, high = self._range["offset"]
            if valid := not values and low <= first <= high:
                self._staged["offset"] = first
            return valid
        (low, high), levels = self._range[clock], self._staged[clock]
        if valid := len(values) == len(levels.get(first, ())) and low <= values[0] <= high:
            levels[first] = list(values)
        return valid

    def _publish(self):
        self.sensors(
            **{name: value for name, value in self.state.items() if name.startswith(("pwm", "power"))}
        )
        self._put("power_dpm_force_performance_level", self.state["level"])
        lines = ["OD_SCLK_OFFSET:", f"{self._staged['offset']}Mhz"] if "offset" in self._staged else []
        for clock in sorted(self._staged.keys() & {"s", "m"}, reverse=True):
            lines.append(f"OD_{_LABELS[clock]}:")
            for level, (mhz, *voltage) in self._staged[clock].items():
                lines.append(f"{level}: {mhz:10}MHz" + "".join(f" {mv:10}mV" for mv in voltage))
        ranges = [f"{_LABELS[key]}: {low:7}Mhz {high:10}Mhz" for key, (low, high) in self._range.items()]
        self._put("pp_od_clk_voltage", "\n".join([*lines, "\0\0OD_RANGE:", *ranges]))
        if curve := self._staged.get("curve"):
            points = "".join(f"{i}: {degrees}C {percent}%\n" for i, (degrees, percent) in enumerate(curve))
            limits = "FAN_CURVE(hotspot temp): 25C 100C\nFAN_CURVE(fan speed): 15% 100%"
            self._put("gpu_od/fan_ctrl/fan_curve", f"OD_FAN_CURVE:\n{points}OD_RANGE:\n{limits}")

    def _put(self, name, value):
        (file := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (new := file.with_name(".new")).write_text(f"{value}\n")
        if file.exists() and file.read_text() == new.read_text():
            new.unlink()
        else:
            new.replace(file)
