"""The Helm chart, rendered."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml
from processes import ROOT, run

CHART = ROOT / "deploy/helm"
RELEASE = "framestep"
TOKENS_SECRET = "tokens"

Manifest = dict[str, Any]
Values = Mapping[str, Any]


def with_tokens(values: Values) -> str:
    """As a values file."""
    return json.dumps({"auth": {"tokensSecret": TOKENS_SECRET}, **values})


@cache
def template(values_file: str) -> str:
    return run("helm", "template", RELEASE, CHART, "--values", "-", feed=values_file)


class Rendered:
    def __init__(self, values: Values) -> None:
        text = template(with_tokens(values))
        self.manifests: list[Manifest] = [each for each in yaml.safe_load_all(text) if each]

    def all(self, kind: str) -> list[Manifest]:
        return [each for each in self.manifests if each["kind"] == kind]

    def named(self, kind: str, name: str) -> Manifest:
        [found] = [each for each in self.all(kind) if each["metadata"]["name"] == name]
        return found
