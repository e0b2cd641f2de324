"""Words that hashrig's messages and pools' replies often hold, and that people also use as passwords."""

_WORDS = """
above accepted account action add address admin after again algorithm all allow already also an and another
answer answered any api are as ask at auth authorize authorized auto backup bad banned be because been
before being best bits block body but by bytes cache can cannot card cards certificate chain changed check
checker clock closed code coin comes command config connect connected connecting connection could cpu
crashed data dataset day default denied device dialect did diff difficulty does down driver dropped
duplicate each empty ended epoch error every expired failed false far fault fee feed file first for format
found free from full give given gpu has hash hashes hashrate hashrig have header height hello here high host
hot http id idle ignored in incorrect info invalid is it its job jobs just kept kernel key know known last
later less limit line list listen loading local log login long lost low machine main many me memory message
method mine miner miners mines minimum mining more most must my name needs network never new no node nonce
none not nothing notice null number of off ok old on one only options or order other out over own parked
pass password paused please pool pools port power price priority profit proxy rate read ready reason
reconnect refused rejected reloaded reply request result retrying rig root rpc run running same saved says
script seed send sent server set share shares since so solo source ssl stale start started state status stay
stop stopped stratum subscribe such summary switch target tcp template test text than that the there this
time timed timeout times tls to token too true try trying tuning unauthorized under unknown up url use used
user username using valid version waiting wallet warning was we welcome were what when where which will with
within without work worker workers would wrong yes yet you your
"""
COMMON_WORDS = frozenset(_WORDS.split())
