# From /api/v1/status to what HiveOS shows. It must run on jq 1.5.

def hex: ascii_downcase | explode | reduce .[] as $c (0; . * 16 + $c - (if $c > 96 then 87 else 48 end));
def bus: if . then split(":")[-2] | hex else null end;
def hive_name: {"sha256d": "sha256", "myr-groestl": "myr-gr", "diamond": "dmd-gr"}[.] // .;

# HiveOS shows one algorithm, and rates of different ones do not add up: take the one on the most cards.
((.totals.algorithms | max_by(.devices) | .algorithm) // .pools[0].algorithm) as $algorithm
| [.devices[] | if .algorithm == $algorithm then .rate / 1000 else 0 end] as $rates
| {
    hs: $rates,
    hs_units: "khs",
    total_khs: ($rates | add // 0),
    temp: [.devices[] | .sensors.temperature // 0 | floor],
    fan: [.devices[] | .sensors.fan_percent // 0 | floor],
    bus_numbers: [.devices[].pci | bus],
    uptime: (.uptime | floor),
    ar: [.totals.shares.accepted, .totals.shares.rejected],
    algo: ($algorithm | hive_name),
    ver: .version
  }
