import re

import pytest

from hashrig.config import ConfigError
from hashrig.config.alerts_file import read_alerts
from hashrig.config.flattening import flatten
from hashrig.config.provenance import shown_values
from tests.config.conftest import POOL, REGISTRY
from tests.support import ROOT

TOKEN = "123456789:abcdefg_hijklmnop"


def test_one_url_or_several_and_none_is_shown(load, tmp_path):
    config = load(f"{POOL}alerts:\n  notify: tgram://{TOKEN}/77\n  heartbeat: https://beat.invalid/{TOKEN}\n")
    assert [url.get_secret_value() for url in config.alerts.notify] == [f"tgram://{TOKEN}/77"]
    assert "abcdefg" not in str([shown_values(config, REGISTRY), flatten(tmp_path / "rig.yaml").safe_values])
    alerts = load(
        POOL + "alerts: {notify: [json://a.invalid, jsons://b.invalid], level: Critical, after: 2m}"
    ).alerts
    assert (len(alerts.notify), alerts.level, alerts.after) == (2, "critical", 120)


@pytest.mark.parametrize(
    ("section", "message"),
    [
        (f"notify: telegramm://{TOKEN}", "alerts.notify[0]: Apprise does not take this URL"),
        (f"notify: https://hook.invalid/{TOKEN}", "write a webhook as json://"),
        (f"notify: json://a.invalid, tgram://{TOKEN}", "holds several URLs"),
        (f"heartbeat: beat.invalid/{TOKEN}", "alerts.heartbeat: expected an http"),
        ("level: critical", "alerts.notify: is missing"),
        ("notfy: x", "did you mean 'notify'"),
    ],
)
def test_mistakes_are_named_without_the_url(refusal, section, message):
    text = refusal(f"{POOL}alerts:\n  {section}\n")
    assert message in text
    assert "abcdefg" not in text


def test_a_layers_alerts_are_read_without_its_other_secrets(files, monkeypatch, tmp_path):
    files(
        {
            "base.yaml": "api: {token: '${UNSET}'}\nalerts: {notify: 'json://ann:${KEY}@a.invalid'}",
            "no.yaml": POOL,
        }
    )
    monkeypatch.setenv("KEY", "p@ss/word")
    alerts, _ = read_alerts(tmp_path / "base.yaml")
    assert alerts.notify[0].get_secret_value() == "json://ann:p%40ss%2Fword@a.invalid"
    with pytest.raises(ConfigError, match="has no alerts section"):
        read_alerts(tmp_path / "no.yaml")


def test_the_manuals_examples(load, monkeypatch):
    monkeypatch.setenv("TELEGRAM_TOKEN", TOKEN)
    examples = re.findall("```yaml\n(.*?)```", (ROOT / "docs/alerts.md").read_text(), re.DOTALL)
    config = load(
        POOL + "".join(examples).replace("/usr/local/bin/on-switch", "true").replace("systemctl", "true")
    )
    assert (config.expected_cards, len(config.alerts.notify)) == (6, 2)
