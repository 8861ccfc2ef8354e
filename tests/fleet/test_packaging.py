"""The chart's values, the systemd unit and the Dockerfile, as far as they go without being run."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from chart import CHART, RELEASE, Rendered, Values, with_tokens
from fleet import Fleet
from processes import BINARIES, LOOPBACK, ROOT, Server, attempt, run

from framestep import Client, Config

UNIT = ROOT / "deploy/systemd/framestepd.service"
EVERYTHING = {
    "tls": {"secret": "pem", "requireClientCertificate": True},
    "monitoring": {
        "otlpEndpoint": f"http://{LOOPBACK}:4317",
        "prometheusOperator": True,
        "grafanaDashboard": True,
        "labels": {"release": "monitoring"},
    },
    "env": [{"name": "RUST_LOG", "value": "debug"}],
    "imagePullSecrets": [{"name": "registry"}],
    "podAnnotations": {"a": "b"},
    "nodeSelector": {"disk": "ssd"},
    "tolerations": [{"key": "games", "operator": "Exists"}],
    "storage": {"className": "ssd"},
}


def daemon_config(values: Values) -> Values:
    return tomllib.loads(Rendered(values).named("ConfigMap", RELEASE)["data"]["config.toml"])


@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_helm_lint_passes(values: Values) -> None:
    said = run("helm", "lint", "--strict", CHART, "--values", "-", feed=with_tokens(values))
    assert "0 chart(s) failed" in said


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"auth": {}}, "auth.tokensSecret"),
        ({"auth": {"tokensSecret": "t", "allowUnauthenticated": True}}, "auth.tokensSecret"),
        ({"tls": {"requireClientCertificate": True}}, "tls.secret"),
        ({"nodes": 0}, "nodes"),
        ({"replicas": 5}, "replicas"),
        ({"config": {"limits": {"principal_bytes": "10Gi"}}}, "principal_bytes"),
        ({"config": {"retention": {"max_age": 14}}}, "max_age"),
    ],
)
def test_wrong_values_are_refused_by_name(values: Values, named: str) -> None:
    done = attempt("helm", "template", CHART, "--values", "-", feed=with_tokens(values))
    assert done.returncode != 0
    assert named in done.stderr


def test_retention_is_14_days_until_it_is_turned_off() -> None:
    assert daemon_config({})["retention"] == {"max_age": "14d"}
    assert not daemon_config({"config": {"retention": {"max_age": None}}}).get("retention")


def test_config_values_reach_the_daemon_whole(tmp_path: Path) -> None:
    config = {"threads": 3, "limits": {"principal_bytes": 50 << 30, "samples": 0}}
    values = {"nodes": 1, "config": config, "auth": {"allowUnauthenticated": True}}
    with (
        Fleet(tmp_path, values, {}) as fleet,
        Client(Config(fleet.nodes[0].address("grpc"))) as client,
    ):
        node = client.node()

    assert (node.compute_threads, node.auth_required) == (3, False)
    assert (node.limits.principal_bytes, node.limits.samples) == (50 << 30, 0)
    assert node.limits.node_sessions == 5000


def test_the_rules_and_dashboard_are_installed_as_they_are_written() -> None:
    chart = Rendered(EVERYTHING)
    [rules] = chart.all("PrometheusRule")
    dashboard = chart.named("ConfigMap", f"{RELEASE}-dashboard")

    assert (
        "{{ $labels.instance }}" in rules["spec"]["groups"][0]["rules"][0]["annotations"]["summary"]
    )
    assert dashboard["data"]["framestep.json"] == (CHART / "monitoring/dashboard.json").read_text()
    assert rules["metadata"]["labels"]["release"] == "monitoring"


def test_the_chart_and_image_follow_the_workspace() -> None:
    package = tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]

    assert f"\nappVersion: {package['version']}\n" in (CHART / "Chart.yaml").read_text()
    assert f"FROM rust:{package['rust-version']}-" in (ROOT / "deploy/Dockerfile").read_text()


def assert_serves_with_tokens(arguments: list[str], folder: Path) -> None:
    run(BINARIES / "framestepd", "token", "new", "ci", "--tokens-file", folder / "tokens.toml")
    with Server([BINARIES / "framestepd", *arguments], folder / "log") as daemon:
        address = daemon.wait_until(
            "it listens", lambda: re.search(r"listening on (\S+)\n", daemon.output())
        )
        with Client(Config(address[1])) as client:
            assert client.node().auth_required


def localised(text: str, folder: Path) -> str:
    text = re.sub(r"/(etc|var/lib|run/secrets)/framestep", str(folder), text)
    return re.sub(r"\d+(\.\d+){3}:\d+", f"{LOOPBACK}:0", text)


def test_the_image_s_command_starts_a_daemon(tmp_path: Path) -> None:
    dockerfile = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", "")
    [command] = re.findall(r"^CMD (.*)", dockerfile, re.MULTILINE)

    assert_serves_with_tokens(json.loads(localised(command, tmp_path))[1:], tmp_path)


def test_the_unit_s_command_starts_a_daemon(tmp_path: Path) -> None:
    config = UNIT.with_name("config.toml").read_text()
    (tmp_path / "config.toml").write_text(localised(config, tmp_path))
    [command] = re.findall(r"^ExecStart=(.*)", UNIT.read_text(), re.MULTILINE)

    assert_serves_with_tokens(localised(command, tmp_path).split()[1:], tmp_path)


def test_systemd_accepts_the_unit_and_rates_its_exposure_under_1_5(tmp_path: Path) -> None:
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/usr/local/bin", str(BINARIES)))

    verified = attempt("systemd-analyze", "verify", unit)

    assert verified.returncode == 0, verified.stderr
    assert UNIT.name not in verified.stderr
    run("systemd-analyze", "security", "--offline=true", "--threshold=14", unit)
