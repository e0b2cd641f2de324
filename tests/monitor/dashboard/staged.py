"""The dashboard's files beside made-up answers, for what no rig without a GPU can show."""

import math
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer

import hashrig.monitor
from hashrig.monitor.status import model as api
from hashrig.monitor.status.income import Coin, Day, Income, Ranking

FILES = Path(hashrig.monitor.__file__).parent / "dashboard"
NOW = 1_800_000_000


def history(points=120):
    """kawpow mines throughout, and etchash stops for a while."""
    wave = [1 + math.sin(index / 3) * math.cos(index / 7) / 12 for index in range(points)]
    gap = [None if 40 <= index < 60 else 120e6 for index in range(points)]
    return api.History(
        interval=32,
        share_window=480,
        times=[NOW - 32 * back for back in reversed(range(points))],
        series=[
            api.Series(algorithm="etchash", rate=gap, share_rate=[rate and rate * 0.95 for rate in gap]),
            api.Series(algorithm="kawpow", rate=[250e6] * points, share_rate=[250e6 * part for part in wave]),
        ],
    )


def income_history(points=120):
    """The net falls from 6 to below zero."""
    net = [6 - index / 15 for index in range(points)]
    series = api.IncomeSeries(currency="EUR", net=net, share_net=[value - 0.5 for value in net])
    return history(points).model_copy(update={"income": series})


def income(cards, word=""):
    """On the last day, card 0 gets half of what was expected."""
    sums = {"seconds": 86400, "expected": 2, "luck": 0.02, "shares": 10_000, "power_cost": 0.8}
    days = [
        Day(day=day, device=f"gpu{index}", accepted=2.01, unpriced_seconds=0, **sums)
        for day in ("2027-01-14", "2027-01-15")
        for index in range(cards)
    ]
    days[cards] = days[cards].model_copy(update={"accepted": 1, "unpriced_seconds": 600})
    figures = {"feed": "file", "watts": 250, "price_age": 90, "left_out": "", "unit": "H", "pools": []}
    coins = [
        Coin(
            coin=f"C{n}{word}",
            algorithm="pearlhash",
            rate=68e12,
            revenue=5 - n,
            net=3.2 - n,
            break_even=0.8,
            **figures,
        )
        for n in range(8)
    ]
    coins[1] = coins[1].model_copy(
        update={"algorithm": "cuckaroo29", "rate": 9.5, "unit": "g", "pools": ["main"]}
    )
    coins.append(coins[0].model_copy(update={"coin": "MEWC", "left_out": f"its dataset does not fit{word}"}))
    ranking = Ranking(name=f"GeForce RTX 3070{word}", devices=[f"gpu{n}" for n in range(cards)], coins=coins)
    return Income(currency="EUR", electricity=0.3, days=days, rankings=[ranking])


def status(cards, word=""):
    """`word` is added to every text that comes from outside. Card 1 is parked."""
    lost = [api.Reason(outcome="rejected", reason=f"stale{word}", count=12)]
    shares = api.Shares(accepted=1_234_567, rejected=12, reasons=lost)
    money = {"rate": 25e6, "revenue": 0.000012345, "power_cost": 0.00002, "net": -0.000007655}
    choice = api.Choice(
        rule="profit",
        sentence=f"Stay on main{word}: it pays best.",
        currency="BTC",
        candidates=[
            api.Candidate(pool=f"main{word}", algorithm="kawpow", chosen=True, **money),
            api.Candidate(
                pool="spare", algorithm="etchash", obstacle=f"down{word}", source=f"no price{word}"
            ),
        ],
    )
    devices = [
        api.Device(
            id=f"gpu{index}",
            index=index,
            name=f"GeForce RTX 3070{word}",
            state="parked" if index == 1 else "mining",
            detail=f"wrong results{word}" if index == 1 else "",
            algorithm="kawpow",
            rate=25e6,
            share_rate=24.6e6,
            shares=shares,
            sensors=api.Sensors(temperature=60 + index, watts=150, fan_percent=55),
            choice=choice,
        )
        for index in range(cards)
    ]
    parked = api.Problem(
        level="critical", code="device_parked", text=f"Card 1 is parked{word}", device="gpu1"
    )
    pool = {"url": f"stratum+tcp://pool{word}.example:3333", "algorithm": "kawpow", "shares": shares}
    return api.Status(
        rig=f"garage{word}",
        version="0.1.0",
        time=NOW,
        uptime=300_000,
        controls=True,
        config=api.RunningConfig(digest="0", loaded_at=NOW),
        health=api.Health(level="critical", problems=[parked]) if cards > 1 else api.Health(),
        totals=api.Totals(
            algorithms=[
                api.AlgorithmTotal(algorithm="etchash", devices=2, rate=120e6, share_rate=114e6),
                api.AlgorithmTotal(algorithm="kawpow", devices=10, rate=250e6, share_rate=246e6),
            ],
            devices=cards,
            mining=sum(device.state == "mining" for device in devices),
            shares=shares,
            watts=150 * cards,
            temperature=71,
            earnings=api.Earnings(currency="BTC", revenue=0.0003, power_cost=0.00024, net=0.00006),
        ),
        devices=devices,
        pools=[
            api.Pool(
                name=f"main{word}", state="ready", devices=cards, latency=0.031, difficulty=0.25, **pool
            ),
            api.Pool(name="spare", state="down", reason=f"refused{word}", **pool),
        ],
        events=[
            api.Event(
                time=NOW - 60, level="warning", text="pool is down", fields={"reason": f"refused{word}"}
            ),
            api.Event(time=NOW - 30, level="info", text=f"using pool{word}"),
        ],
    )


def server(answers):
    """`answers` has `status`, `history`, `income` and perhaps `token`, `busy` or `frozen`. It may change."""

    async def answer(request):
        if "token" in answers and request.headers.get("Authorization") != f"Bearer {answers['token']}":
            return web.json_response({"error": "the token is wrong"}, status=401)
        if "frozen" in answers and request.match_info["name"] == "status":
            answers["held"] = True
            await answers["frozen"].wait()
        if request.method == "POST":
            return web.json_response({"error": answers["status"].config.error}, status=422)
        if "busy" in answers:
            return web.json_response({"error": answers["busy"]}, status=503)
        return web.json_response(answers[request.match_info["name"]].model_dump())

    async def front(_):
        return web.FileResponse(FILES / "index.html")

    app = web.Application()
    app.add_routes(
        [web.get("/", front), web.route("*", "/api/v1/{name}", answer), web.static("/static", FILES)]
    )
    return TestServer(app, host="127.0.0.1")
