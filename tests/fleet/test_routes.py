"""What the chart's routes do in real Traefik."""

import json
from collections import Counter
from pathlib import Path

import pytest
from fleet import Fleet, node_of
from processes import BINARIES, LOOPBACK, ROM, attempt, eventually, run

from framestep import Batch, Client, FramestepError, RefusedError, UnreachableError, v1


def test_sessions_spread_evenly_and_one_batch_reaches_them_all(
    fleet: Fleet, client: Client
) -> None:
    games = [client.run(ROM, initial_frames=0) for _ in range(6)]
    batch = Batch()
    for frames, game in enumerate(games, 1):
        batch.step(game, f"a:{frames}")

    reached = [getattr(result, "frame", result) for result in client.batch(batch)]

    assert Counter(node_of(game.id) for game in games) == {node.name: 2 for node in fleet.nodes}
    assert reached == [1, 2, 3, 4, 5, 6]
    assert len(client.close_all()) == 6


def test_a_node_outside_the_fleet_is_explained(client: Client) -> None:
    with pytest.raises(UnreachableError, match="no route to node 'framestep-3'"):
        client.session("framestep-3.abc")


def test_the_command_line_explains_a_node_outside_the_fleet(fleet: Fleet) -> None:
    variables = fleet.variables() | {"FRAMESTEP_OWNER": "me"}

    done = attempt(BINARIES / "framestep", "status", "framestep-3.abc", env=variables)

    assert done.returncode == 4
    assert 'no route to node "framestep-3"' in done.stderr


def test_a_create_that_names_no_node_reaches_none(client: Client) -> None:
    with pytest.raises(UnreachableError, match="no node to route to"):
        client.call(v1.CreateSessionRequest(rom_sha256="0" * 64), v1.CreateSessionResponse)


def test_a_node_that_is_down_is_named_and_passed_over(fleet: Fleet, client: Client) -> None:
    down, *others = fleet.nodes
    down.kill()

    placed = {node_of(client.run(ROM).id) for _ in range(4)}
    listed = run(BINARIES / "framestep", "node", "ls", "--json", env=fleet.variables())

    assert placed == {node.name for node in others}
    assert list(client.sessions().unreached) == json.loads(listed)["unreached"] == [down.name]


def test_a_draining_node_serves_its_sessions_and_gets_no_new_one(
    fleet: Fleet, client: Client
) -> None:
    game = client.run(ROM)
    drained = node_of(game.id)
    with fleet.operator() as operator:
        operator.on_node(drained).drain()

    assert drained not in {node_of(client.run(ROM).id) for _ in range(6)}
    assert game.step("a:3").advanced_frames == 3
    [node] = [node for node in fleet.nodes if node.name == drained]
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        asked = node.container[probe]["grpc"]
        request = json.dumps({"service": asked.get("service", "")})
        check = ["-d", request, node.address(asked["port"]), "grpc.health.v1.Health/Check"]
        assert json.loads(run("grpcurl", "-plaintext", *check)) == {"status": "SERVING"}


def test_a_fleet_that_is_all_draining_still_answers(fleet: Fleet, client: Client) -> None:
    with fleet.operator() as operator:
        for node in fleet.nodes:
            operator.on_node(node.name).drain()

    with pytest.raises(RefusedError) as refusal:
        client.run(ROM)

    assert refusal.value.reason == "DRAINING"
    assert [node.draining for node in client.nodes()] == [True] * 3


def test_grpcurl_finds_the_api_through_the_proxy(fleet: Fleet) -> None:
    assert "framestep.v1.SessionService" in run("grpcurl", "-plaintext", fleet.address, "list")


def test_a_token_added_to_the_secret_works_on_every_node(fleet: Fleet, client: Client) -> None:
    with pytest.raises(RefusedError) as refusal:
        client.with_token("not-in-the-secret").sessions()
    newcomer = client.with_token(fleet.new_token("newcomer"))

    def is_accepted() -> bool:
        try:
            return not newcomer.sessions().unreached
        except RefusedError:
            return False

    assert refusal.value.reason == "UNAUTHENTICATED"
    eventually("every node accepts the new token", is_accepted)


def make_certificates(folder: Path) -> None:
    """`ca`, and signed by it `tls` for the proxy and `client`."""
    new = ["openssl", "req", "-x509", "-nodes", "-days", "2", "-newkey", "ec"]
    new += ["-pkeyopt", "ec_paramgen_curve:P-256"]
    leaf = ["-CA", "ca.crt", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    leaf += ["-addext", f"subjectAltName=IP:{LOOPBACK}"]
    folder.mkdir()
    for name, signing in (("ca", []), ("tls", leaf), ("client", leaf)):
        files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        run(*new, *signing, *files, "-subj", f"/CN={name}", cwd=folder)


@pytest.mark.parametrize("mutual", [False, True])
def test_the_proxy_ends_tls(tmp_path: Path, mutual: bool) -> None:
    pem = tmp_path / "pem"
    make_certificates(pem)
    values = {"nodes": 1, "tls": {"secret": "pem", "requireClientCertificate": mutual}}
    with Fleet(tmp_path, values, {"pem": pem}) as fleet:

        def answers(**files: str) -> bool:
            named = {f"FRAMESTEP_{kind}": str(pem / file) for kind, file in files.items()}
            asked = attempt(BINARIES / "framestep", "node", env=fleet.variables() | named)
            return asked.returncode == 0

        assert answers(CA="ca.crt", CERT="client.crt", KEY="client.key")
        assert answers(CA="ca.crt") is not mutual
        assert not answers()
        with fleet.client(ca=pem / "ca.crt", cert=pem / "client.crt", key=pem / "client.key") as me:
            assert me.run(ROM).step("a:3").advanced_frames == 3
        with fleet.client(patience=0) as plain, pytest.raises(FramestepError):
            plain.node()
