extends: ../base.yaml

pools+:
  - name: groestlcoin
    url: stratum+tcp://grs.pool.example:3333
    algorithm: groestl
    user: YOUR_GRS_WALLET.${rig}

devices+:
  - select: Ellesmere                   # an RX 570 or 580: with 4 GiB it needs an algorithm with no dataset
    optional: true
    algorithm: groestl
    tuning:
      work_group: 256
