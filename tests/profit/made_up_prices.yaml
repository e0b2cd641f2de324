# Made-up prices for every built-in algorithm, to time `hashrig profit rank` on a card.
currency: EUR
prices:
  - {algorithm: pearlhash, coin: PRL, per_day: 0.017, per: TH/s}
  - {algorithm: quantus, coin: QTC, per_day: 1.3, per: GH/s}
  - {algorithm: cuckaroo29, coin: XTM, per_day: 0.07, per: g/s}
  - {algorithm: qhash, coin: QTC, per_day: 0.35, per: GH/s}
  - {algorithm: xelishashv3, coin: XEL, per_day: 0.028, per: kH/s}
  - {algorithm: autolykos2, coin: ERG, per_day: 0.0011, per: MH/s}
  - {algorithm: octopus, coin: CFX, per_day: 0.007, per: MH/s}
  - {algorithm: kawpow, coin: RVN, per_day: 0.003, per: MH/s}
  - {algorithm: progpowz, coin: ZANO, per_day: 0.012, per: MH/s}
  - {algorithm: firopow, coin: FIRO, per_day: 0.011, per: MH/s}
  - {algorithm: meowpow, coin: MEWC, per_day: 0.004, per: MH/s}
  - {algorithm: evrprogpow, coin: EVR, per_day: 0.015, per: MH/s}
  - {algorithm: ethash, coin: ETHW, per_day: 0.001, per: MH/s}
  - {algorithm: etchash, coin: ETC, per_day: 0.0004, per: MH/s}
  - {algorithm: neoscrypt, coin: FTC, per_day: 0.02, per: MH/s}
  - {algorithm: scrypt, coin: LTC, per_day: 0.6, per: GH/s}
  - {algorithm: sha256d, coin: BTC, per_day: 0.04, per: TH/s}
  - {algorithm: groestl, coin: GRS, per_day: 0.02, per: GH/s}
  - {algorithm: diamond, coin: DMD, per_day: 0.01, per: GH/s}
  - {algorithm: myr-groestl, coin: XMY, per_day: 0.002, per: GH/s}
