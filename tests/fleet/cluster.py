"""Installs, upgrades and scales the chart against a real control plane on loopback.

    python tests/fleet/cluster.py

Needs etcd, kube-apiserver, kube-controller-manager, kubectl, helm and openssl on PATH. There is no
kubelet, so no container runs: this script marks pods ready in its place.
"""

import json
import secrets
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from chart import CHART, RELEASE, TOKENS_SECRET, Manifest
from processes import LOOPBACK, Server, attempt, eventually, free_address, free_port, run

NAMESPACE = "games"
CONTROLLERS = (
    "statefulset,deployment,replicaset,disruption,serviceaccount,garbagecollector,pvc-protection"
)
READY = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}


class Cluster:
    def __init__(self, folder: Path, servers: ExitStack) -> None:
        self._variables = {"KUBECONFIG": str(folder / "kubeconfig"), "HOME": str(folder)}
        token, port = secrets.token_hex(16), free_port()
        etcd, peer = f"http://{free_address()}", f"http://{free_address()}"
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        run("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
        server = {
            "server": f"https://{LOOPBACK}:{port}",
            "certificate-authority": str(folder / "certificates/apiserver.crt"),
        }
        context = {"cluster": "it", "user": "admin", "namespace": NAMESPACE}
        kubeconfig = {
            "clusters": [{"name": "it", "cluster": server}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "it", "context": context}],
            "current-context": "it",
        }
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))

        def start(program: str, flags: str) -> Server:
            return servers.enter_context(
                Server([program, *flags.split()], folder / f"{program}.log")
            )

        start(
            "etcd",
            f"""--data-dir=etcd --listen-client-urls={etcd} --advertise-client-urls={etcd}
            --listen-peer-urls={peer} --initial-advertise-peer-urls={peer}
            --initial-cluster=default={peer}""",
        )
        start(
            "kube-apiserver",
            f"""--etcd-servers={etcd} --bind-address={LOOPBACK} --advertise-address={LOOPBACK}
            --secure-port={port} --endpoint-reconciler-type=none --cert-dir=certificates
            --token-auth-file=tokens.csv --authorization-mode=RBAC
            --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=framestep-test
            --service-account-key-file=accounts.key
            --service-account-signing-key-file=accounts.key""",
        ).wait_until("it is ready", lambda: self.attempt("get", "--raw=/readyz").returncode == 0)
        start(
            "kube-controller-manager",
            f"""--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false
            --controllers={CONTROLLERS}""",
        )

    def attempt(self, *arguments: str, feed: str = "") -> subprocess.CompletedProcess[str]:
        return attempt("kubectl", *arguments, env=self._variables, feed=feed)

    def kubectl(self, *arguments: str) -> str:
        return run("kubectl", *arguments, env=self._variables)

    def helm(self, *arguments: str | Path) -> str:
        return run("helm", *arguments, env=self._variables)

    def upgrade(self, *settings: str) -> None:
        self.helm(
            "upgrade", RELEASE, CHART, "--reset-then-reuse-values", "--set", ",".join(settings)
        )

    def get(self, kind: str, *flags: str) -> dict[str, Manifest]:
        items = json.loads(self.kubectl("get", kind, "--output=json", *flags))["items"]
        return {item["metadata"]["name"]: item for item in items}

    def nodes(self) -> dict[str, Manifest]:
        return self.get("pods", "--selector=app.kubernetes.io/component=node")

    def mark_ready(self, pod: str) -> None:
        # The pod may have been replaced meanwhile; callers look again.
        self.attempt("patch", "pod", pod, "--subresource=status", "--patch", json.dumps(READY))

    def settle(self, count: int) -> dict[str, Manifest]:
        """Marks pods ready until `count` nodes and every proxy are up to date."""

        def is_settled() -> bool:
            for pod in self.get("pods", "--field-selector=status.phase=Pending"):
                self.mark_ready(pod)
            return all(
                each["status"].get("observedGeneration") == each["metadata"]["generation"]
                and each["status"].get(field) == each["spec"]["replicas"]
                for each in self.get("statefulsets,deployments").values()
                for field in ("replicas", "readyReplicas", "updatedReplicas")
            )

        eventually("the release has settled", is_settled)
        nodes = self.nodes()
        assert list(nodes) == names(count), list(nodes)
        return nodes

    def evict(self, pod: str) -> subprocess.CompletedProcess[str]:
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        path = f"/api/v1/namespaces/{NAMESPACE}/pods/{pod}/eviction"
        return self.attempt("create", "--raw", path, "--filename=-", feed=json.dumps(eviction))

    def routed(self) -> list[str]:
        routes = self.get("configmaps")[f"{RELEASE}-proxy"]["data"]["routes.yaml"]
        services = self.get("services")
        return [name for name in names(9) if f"`{name}`" in routes or name in services]


def names(count: int) -> list[str]:
    return [f"{RELEASE}-{index}" for index in range(count)]


def uids(objects: dict[str, Manifest]) -> dict[str, str]:
    return {name: each["metadata"]["uid"] for name, each in objects.items()}


def container(pod: Manifest) -> Manifest:
    first: Manifest = pod["spec"]["containers"][0]
    return first


def it_installs_where_only_restricted_pods_are_admitted(cluster: Cluster) -> None:
    cluster.kubectl("create", "namespace", NAMESPACE)
    cluster.kubectl(
        "label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted"
    )
    settings = f"auth.tokensSecret={TOKENS_SECRET},tls.secret=pem,monitoring.grafanaDashboard=true"
    cluster.helm("install", RELEASE, CHART, "--set", settings)
    cluster.settle(3)
    assert list(cluster.get("pvc")) == [f"data-{name}" for name in names(3)]


def an_upgrade_replaces_one_node_at_a_time_and_waits_for_it(cluster: Cluster) -> None:
    def upgraded() -> list[str]:
        nodes = cluster.nodes()
        return [name for name, pod in nodes.items() if container(pod)["image"].endswith(":next")]

    def wait_for_replacement(name: str) -> None:
        eventually(f"{name} is replaced", lambda: name in upgraded())

    cluster.upgrade("image.tag=next")
    for index in (2, 1, 0):
        name = names(3)[index]
        wait_for_replacement(name)
        time.sleep(2)
        assert upgraded() == names(3)[index:]
        cluster.mark_ready(name)
    cluster.settle(3)


def a_changed_config_restarts_the_nodes_and_a_changed_proxy_does_not(cluster: Cluster) -> None:
    before = uids(cluster.nodes())
    cluster.upgrade("proxy.replicas=3")
    assert uids(cluster.settle(3)) == before
    cluster.upgrade("config.limits.principal_bytes=50000000000")
    assert not set(uids(cluster.settle(3)).values()) & set(before.values())


def only_one_node_can_be_evicted_at_a_time(cluster: Cluster) -> None:
    first, second, _ = names(3)
    eventually("the first eviction is allowed", lambda: cluster.evict(first).returncode == 0)
    assert "disruption budget" in cluster.evict(second).stderr
    cluster.settle(3)


def scaling_changes_the_routes_and_keeps_every_volume(cluster: Cluster) -> None:
    claims = {}
    for count in (5, 2, 3):
        cluster.upgrade(f"nodes={count}")
        for pod in cluster.settle(count).values():
            assert f"--fleet={','.join(names(count))}" in container(pod)["args"]
        assert cluster.routed() == names(count)
        claims[count] = uids(cluster.get("pvc"))
    assert len(claims[5]) == 5
    assert claims[5] == claims[2] == claims[3]


def uninstalling_keeps_every_volume(cluster: Cluster) -> None:
    cluster.helm("uninstall", RELEASE)
    eventually("the pods are gone", lambda: not cluster.get("pods"))
    assert len(cluster.get("pvc")) == 5


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as servers:
        cluster = Cluster(Path(folder), servers)
        for check in (
            it_installs_where_only_restricted_pods_are_admitted,
            an_upgrade_replaces_one_node_at_a_time_and_waits_for_it,
            a_changed_config_restarts_the_nodes_and_a_changed_proxy_does_not,
            only_one_node_can_be_evicted_at_a_time,
            scaling_changes_the_routes_and_keeps_every_volume,
            uninstalling_keeps_every_volume,
        ):
            check(cluster)
            print("ok:", check.__name__.replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
