"""The dashboard's files beside made-up answers, for what no rig without a GPU can show."""

import math
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestServer

import hashrig.monitor
from hashrig.monitor import status as api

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
    """`answers` has `status`, `history` and perhaps `token` or `busy`, and may be changed while it serves."""

    async def answer(request):
        if "token" in answers and request.headers.get("Authorization") != f"Bearer {answers['token']}":
            return web.json_response({"error": "the token is wrong"}, status=401)
        if "busy" in answers:
            return web.json_response({"error": answers["busy"]}, status=503)
        return web.json_response(answers[request.match_info["name"]].model_dump())

    async def front(_):
        return web.FileResponse(FILES / "index.html")

    app = web.Application()
    app.add_routes([web.get("/", front), web.get("/api/v1/{name}", answer), web.static("/static", FILES)])
    return TestServer(app, host="127.0.0.1")
