# The config of one hashrig rig. Only `pools` is required; docs/configuration.md has every key.
#
#   hashrig config check FILE     finds mistakes
#   hashrig pool test FILE        tries each pool
#   hashrig run FILE              mines
version: 1
# rig: garage-1                         # the default is the host name
# expected_cards: 6                     # fewer GPUs than this is an alarm

pools:                                  # in order of priority
  # This address is your own machine, where `hashrig pool serve` can listen. Put your pool and wallet here.
  - url: stratum+tcp://127.0.0.1:3333   # or host:port; stratum+ssl:// for TLS
    algorithm: groestl                  # `hashrig plugin list` shows them all
    user: WALLET.garage-1               # sent byte for byte
    password: x                         # or ${VARIABLE}, or ${file:PATH}
    timeout: 90s                        # silence, or an unanswered share, for this long means failover

  # A second pool takes over while the first is down.
  # - url: stratum+ssl://pool.example:5555
  #   algorithm: etchash
  #   user: 0x00ab00000000000000000000000000000000cdef.garage-1
  #   name: backup
  #   proxy: socks5://127.0.0.1:9050

  # Solo mining on your own node.
  # - url: http://127.0.0.1:1441
  #   algorithm: groestl
  #   payout_address: YOUR_ADDRESS
  #   cookie_file: ~/.groestlcoin/.cookie

# With no `devices`, every GPU mines. Entries change the devices that they select, and the others mine on.
# `select` takes an index, id or PCI address from `hashrig devices`, a name pattern, or all, gpu, integrated, cpu.
# devices:
#   - select: integrated
#     enabled: false
#   - select: "*RTX 3080*"
#     algorithm: groestl                # uses only the pools of this algorithm
#     tuning:                           # `hashrig tune` finds and stores good values by itself
#       work_group: 256
#     clocks:                           # needs root; see docs/clocks.md
#       power_limit: 220
#       target_temperature: 65
#       groestl: {core_clock: 1500}
#   - select: 0000:01:00.0
#     batch_time: 4ms                   # this card drives the desktop

# mining:
#   batch_time: 20ms                    # how long one launch takes
#   worker_timeout: 15s                 # a worker that is silent for this long is replaced

# heat:                                 # degrees Celsius
#   pause_above: 90
#   resume_below: 80
#   memory: {pause_above: 105}
#   junction: {pause_above: 110}

# schedule:                             # mine only in these hours, in local time
#   - mon-fri 22:00-06:00
#   - sat-sun

# log:                                  # a log file, besides standard output
#   file: hashrig.log
#   max_size: 10MB                      # then it is rotated

# profit:                               # each card mines the pool that pays it best; see docs/profit.md
#   feeds: [whattomine]                 # no other feed is contacted
#   dry_run: true                       # only log the decisions
#   currency: EUR
#   btc_price: 60000                    # your own figure, coinbase, coingecko, or a url and a field
#   electricity: {"07:00": 0.30, "23:00": 0.12}
#   idle_at_loss: true

# api:                                  # the dashboard, /metrics and /api/v1/status; see docs/monitoring.md
#   listen: 127.0.0.1:4067              # any other address needs a token
#   cgminer: 127.0.0.1:4028

# alerts:                               # see docs/alerts.md; `hashrig alerts test` tries them
#   notify: [json://127.0.0.1:8000]     # Apprise URLs, such as tgram://BOT_TOKEN/CHAT_ID

# algorithms:                           # settings that a plugin declares
#   ethash:
#     dataset: full
