"""Runs the chart's containers as processes, with their own arguments and files.

Only two things are changed: a mount path becomes a folder, and an address becomes a loopback one.
"""

import re
import shutil
import signal
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Self, Unpack

from chart import RELEASE, TOKENS_SECRET, Manifest, Rendered, Values
from processes import BINARIES, LOOPBACK, Server, free_address, get, run

from framestep import Client, Config
from framestep._config import Overrides

POD_NAME_LABEL = "statefulset.kubernetes.io/pod-name"
# Traefik may start only with these, or it would call its makers.
NO_CALLING_HOME = {"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"}


class Pod:
    def __init__(self, name: str, template: Manifest, folder: Path) -> None:
        self.name, self.folder, self._spec = name, folder, template["spec"]
        self.labels = {**template["metadata"]["labels"], POD_NAME_LABEL: name}
        [self.container] = self._spec["containers"]
        self._ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        self._addresses = {number: free_address() for number in self._ports.values()}
        self._mounts = {each["mountPath"]: each["name"] for each in self.container["volumeMounts"]}
        self.server: Server

    def address(self, port: str | int) -> str:
        return self._addresses[self._ports.get(port, port)]

    def _localised(self, text: str) -> str:
        text = re.sub("|".join(self._mounts), lambda m: f"{self.folder}/{self._mounts[m[0]]}", text)
        return re.sub(r"0\.0\.0\.0:(\d+)", lambda m: self.address(int(m[1])), text)

    def mount(self, maps: Mapping[str, Mapping[str, str]], secrets: Mapping[str, Path]) -> None:
        volumes = {volume["name"]: volume for volume in self._spec["volumes"]}
        self.folder.mkdir()
        for name in self._mounts.values():
            folder, volume = self.folder / name, volumes.get(name)
            if volume is None:
                (folder / "lost+found").mkdir(parents=True)
            elif "secret" in volume:
                folder.symlink_to(secrets[volume["secret"]["secretName"]])
            else:
                folder.mkdir()
                for file, text in maps[volume["configMap"]["name"]].items():
                    (folder / file).write_text(self._localised(text))

    def arguments(self) -> list[str]:
        arguments = [self._localised(argument) for argument in self.container["args"]]
        for variable in self.container.get("env", ()):
            assert variable["valueFrom"] == {"fieldRef": {"fieldPath": "metadata.name"}}
            arguments = [each.replace(f"$({variable['name']})", self.name) for each in arguments]
        for argument in arguments:
            if re.search(r"(listen|address|endpoint)=", argument):
                assert argument.partition("=")[2].startswith(f"{LOOPBACK}:"), argument
        return arguments

    def start(self) -> None:
        [name] = self.container["command"]
        if name == "traefik":
            assert set(self.arguments()) >= NO_CALLING_HOME
        program = shutil.which(name, path=BINARIES) or name
        self.server = Server([program, *self.arguments()], self.folder / "log")

    def wait_until_ready(self) -> None:
        if probe := self.container["readinessProbe"].get("httpGet"):
            url = f"http://{self.address(probe['port'])}{probe['path']}"
            self.server.wait_until("its probe passes", lambda: get(url))
        else:
            self.server.wait_to_say("listening on")

    def start_again(self) -> None:
        self.start()
        self.wait_until_ready()

    def kill(self) -> None:
        self.server.end(signal.SIGKILL)


class Fleet:
    """One proxy in front of the nodes. Leaving a `with` block kills them all."""

    def __init__(self, folder: Path, values: Values, secrets: Mapping[str, Path]) -> None:
        self.tokens_file = folder / TOKENS_SECRET / "tokens.toml"
        self.tokens_file.parent.mkdir()
        self.token = self.new_token("ci")
        self.operator_token = self.new_token("admin", "--operator")

        self._chart = chart = Rendered(values)
        [nodes], [proxies] = chart.all("StatefulSet"), chart.all("Deployment")
        names = [f"{nodes['metadata']['name']}-{n}" for n in range(nodes["spec"]["replicas"])]
        self.nodes = [Pod(name, nodes["spec"]["template"], folder / name) for name in names]
        self.proxy = Pod("proxy", proxies["spec"]["template"], folder / "proxy")
        self._pods = [*self.nodes, self.proxy]
        self.address = self._behind(RELEASE, 7224)

        maps = {
            each["metadata"]["name"]: {file: self._resolved(t) for file, t in each["data"].items()}
            for each in chart.all("ConfigMap")
        }
        for pod in self._pods:
            pod.mount(maps, {TOKENS_SECRET: self.tokens_file.parent, **secrets})

    def _behind(self, service: str, port: int) -> str:
        """Follows a Service to its one pod, as Kubernetes would."""
        spec = self._chart.named("Service", service)["spec"]
        [pod] = [pod for pod in self._pods if spec["selector"].items() <= pod.labels.items()]
        [target] = [each["targetPort"] for each in spec["ports"] if each["port"] == port]
        return pod.address(target)

    def _resolved(self, text: str) -> str:
        return re.sub(r"://([^:\s]+):(\d+)", lambda m: f"://{self._behind(m[1], int(m[2]))}", text)

    def __enter__(self) -> Self:
        with ExitStack() as started:
            for group in (self.nodes, [self.proxy]):
                for pod in group:
                    pod.start()
                    started.callback(pod.kill)
                for pod in group:
                    pod.wait_until_ready()
            self._running = started.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def new_token(self, principal: str, *flags: str) -> str:
        command = ["token", "new", principal, "--tokens-file", str(self.tokens_file), *flags]
        return run(BINARIES / "framestepd", *command).strip()

    def client(self, **overrides: Unpack[Overrides]) -> Client:
        """A fresh owner, through the proxy."""
        return Client(Config(self.address, token=self.token, patience=120), **overrides)

    def operator(self) -> Client:
        return self.client(token=self.operator_token)

    def variables(self) -> dict[str, str]:
        """For the command line."""
        return {"FRAMESTEP_ADDR": self.address, "FRAMESTEP_TOKEN": self.token}


def node_of(some_id: str) -> str:
    return some_id.partition(".")[0]
