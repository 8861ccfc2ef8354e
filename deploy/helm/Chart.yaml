apiVersion: v2
name: framestep
description: Framestep nodes, each with a volume of its own, behind Traefik
type: application
version: 0.2.0
appVersion: 0.2.0
# gRPC probes, and volumes that are kept on scale-in.
kubeVersion: ">=1.27.0-0"
