extends: ../base.yaml

pools+:                                 # after the inherited pools
  - name: ravencoin
    url: stratum+tcp://rvn.pool.example:3838
    algorithm: kawpow
    user: YOUR_RVN_WALLET.${rig}

devices+:
  - select: "*RTX*"
    algorithm: kawpow
