# yaml-language-server: $schema=../../config.schema.json
# What every rig shares. A file that extends this one changes only what it names.
version: 1

pools:
  - name: main
    url: stratum+ssl://etc.pool.example:5555
    algorithm: etchash
    user: YOUR_ETC_WALLET.${rig}
    password: ${POOL_PASSWORD}
  - name: backup
    url: stratum+tcp://etc.backup.example:4444
    algorithm: etchash
    user: YOUR_ETC_WALLET.${rig}

devices:
  - select: integrated
    optional: true                      # not every rig has one
    enabled: false

heat:
  pause_above: 85

api:
  listen: 0.0.0.0:4067
  token: ${HASHRIG_TOKEN}
  address: ${rig}.farm.example          # where `hashrig fleet status` asks
