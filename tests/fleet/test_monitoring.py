"""The alert rules and the dashboard, against real Prometheus and real daemons."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pytest
import yaml
from chart import CHART
from fleet import Fleet
from processes import ROM, Server, eventually, free_address, get, run

from framestep import Client, RefusedError

ALERTS = CHART / "monitoring/alerts.yml"
ALERT_TESTS = Path(__file__).with_name("alerts_test.yml")
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
PANELS = json.loads((CHART / "monitoring/dashboard.json").read_text())["panels"]
GRAFANA_VARIABLES = {"$node": ".+", "$__rate_interval": "1m", "$__range": "1h"}


class Prometheus:
    def __init__(self, address: str) -> None:
        self.url = f"http://{address}"

    def query(self, expression: str) -> list[Any]:
        """The series that have a number now."""
        body = get(f"{self.url}/api/v1/query?{urlencode({'query': expression})}")
        assert body, f"Prometheus refused {expression}"
        return [each for each in json.loads(body)["data"]["result"] if each["value"][1] != "NaN"]

    def wait_for(self, expression: str) -> list[Any]:
        return eventually(f"{expression} gives something", lambda: self.query(expression))


@pytest.fixture
def prometheus(fleet: Fleet, tmp_path: Path) -> Iterator[Prometheus]:
    targets = [
        {"targets": [node.address("metrics")], "labels": {"instance": node.name}}
        for node in fleet.nodes
    ]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(ALERTS)],
        "scrape_configs": [{"job_name": "framestep", "static_configs": targets}],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    address = free_address()
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series"]
    with Server(["prometheus", f"--web.listen-address={address}", *flags], tmp_path / "log") as it:
        it.wait_until("it is ready", lambda: get(f"http://{address}/-/ready"))
        yield Prometheus(address)


def dashboard_queries() -> Iterator[str]:
    for panel in PANELS:
        for target in panel["targets"]:
            yield re.sub(r"\$\w+", lambda found: GRAFANA_VARIABLES[found[0]], target["expr"])


def use_every_node(fleet: Fleet, client: Client) -> None:
    for node in fleet.nodes:
        for record in (True, False):
            with client.on_node(node.name).run(ROM, record=record) as game:
                game.step("start:2 right:600")
            with pytest.raises(RefusedError):
                game.status()


def test_every_rule_and_panel_finds_its_series_and_a_dead_node_is_noticed(
    fleet: Fleet, client: Client, prometheus: Prometheus
) -> None:
    # A rate needs a rise between two scrapes.
    use_every_node(fleet, client)
    prometheus.wait_for("count(framestep_frames_total == 1204) == 3")
    use_every_node(fleet, client)
    prometheus.wait_for("count(framestep_frames_total == 2408) == 3")

    for rule in RULES:
        for selector in re.findall(r"\b(?:framestep_\w+|up)\b(?:\{[^}]*\})?", rule["expr"]):
            assert prometheus.query(selector), f"{rule['alert']} names {selector}"
    for query in dashboard_queries():
        assert prometheus.query(query), query
    assert not prometheus.query('ALERTS{alertstate="firing"}')

    fleet.nodes[1].kill()
    prometheus.wait_for('ALERTS{alertname="FramestepNodeDown", instance="framestep-1"}')


def test_promtool_accepts_what_a_daemon_serves(fleet: Fleet, client: Client) -> None:
    use_every_node(fleet, client)
    served = get(f"http://{fleet.nodes[0].address('metrics')}/metrics")

    assert "framestep_step_duration_seconds_bucket" in served
    run("promtool", "check", "metrics", feed=served)


def test_each_alert_fires_when_it_should_and_only_then() -> None:
    run("promtool", "check", "rules", "--lint-fatal", ALERTS)
    run("promtool", "test", "rules", ALERT_TESTS)

    seen_firing = set(re.findall(r'alertname="(\w+)"', ALERT_TESTS.read_text()))
    assert seen_firing == {rule["alert"] for rule in RULES}
