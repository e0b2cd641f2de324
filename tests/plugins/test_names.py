"""The names that feeds, pools and other miners give the algorithms."""

import pytest

from hashrig.algorithm.registry import UnknownAlgorithm
from hashrig.config import config_from_values
from hashrig.profit import Quote
from hashrig.profit.prices.market import Market
from hashrig.text import name_key
from tests.config.conftest import REGISTRY

NAMES = {
    "sha256d": "SHA-256 SHA256d sha256 SHA256ASICBOOST sha256ab",
    "scrypt": "SCRYPT scrypt:1024 zuikkis ckolivas",
    "neoscrypt": "NeoScrypt neo-scrypt feathercoin phoenixcoin",
    "groestl": "Groestl groestlcoin GRS",
    "diamond": "dmd-gr DMDGR Diamond-Groestl diamondgroestl",
    "myr-groestl": "Myr-Groestl myr-gr myrgr MyriadGroestl myriad_groestl myriadcoin-groestl mgroestl myrgro",
    "ethash": "DAGGERHASHIMOTO Dagger-Hashimoto dagger hashimotos",
    "etchash": "ETCHASH etc-hash",
    "kawpow": "KAWPOW kawpow/rvn raven ravencoin",
    "progpowz": "ProgPoWZ progpow_zano ProgPowZano",
    "firopow": "FiroPoW firo-pow",
    "meowpow": "MeowPow meowcoin",
    "evrprogpow": "EvrProgPow evr-progpow evrmore",
    "autolykos2": "AUTOLYKOS Autolykos2 autolykos_v2 ergo",
    "octopus": "OCTOPUS conflux",
    "pearlhash": "PearlHash pearl-hash Pearl pearlpow",
    "quantus": "Quantus qpow-poseidon2 QPoW",
    "qhash": "QHash qubitcoin",
    "cuckaroo29": "Cuckaroo29 CUCKAROO-29 C29 cr29 cuckaroo",
    "xelishashv3": "XelisHashV3 xelis-hash-v3 Xelis xel/v3",
}
OTHER_HASHES = (
    "sha256t sha256dt sha256q scrypt-n scryptn scrypt:2048 nscrypt scrypt-jane yescrypt neoscrypt-xaya"
)
OTHER_HASHES += " gr ethashb3 ubqhash progpow progpowquai blocx darkcoin dgb"
OTHER_HASHES += " xelishash xelishashv2 cuckarood29 cuckaroo29s xtm"


@pytest.mark.parametrize("algorithm", NAMES)
def test_each_name_finds_the_algorithm_and_its_price(algorithm):
    pool = {"url": "127.0.0.1:1", "algorithm": algorithm, "user": "me"}
    config = config_from_values({"pools": [pool], "profit": {"feeds": ["yiimp"]}}, REGISTRY)
    for name in NAMES[algorithm].split():
        assert REGISTRY.algorithm(name).name == algorithm
        market = Market(config, config.profit, REGISTRY)
        market.observe("yiimp", [Quote(name.lower(), 1e-9)], 0)
        assert market.listing(config.pools[0]).algorithm == name.lower()


def test_a_ticker_stands_for_its_algorithm():
    tickers = {
        "BTC": "sha256d",
        "ltc": "scrypt",
        "FTC": "neoscrypt",
        "ETHW": "ethash",
        "etc": "etchash",
        "RVN": "kawpow",
        "Zano": "progpowz",
        "FIRO": "firopow",
        "MEWC": "meowpow",
        "EVR": "evrprogpow",
        "ERG": "autolykos2",
        "CFX": "octopus",
        "PRL": "pearlhash",
        "XEL": "xelishashv3",
    }
    assert {ticker: REGISTRY.algorithm(ticker).name for ticker in tickers} == tickers


@pytest.mark.parametrize("name", OTHER_HASHES.split())
def test_a_similar_name_of_another_hash_is_refused(name):
    with pytest.raises(UnknownAlgorithm):
        REGISTRY.algorithm(name)


def test_no_two_algorithms_share_a_name():
    keys = [
        key for each in REGISTRY.algorithms.values() for key in set(map(name_key, (each.name, *each.aliases)))
    ]
    assert sorted(keys) == sorted(set(keys))
