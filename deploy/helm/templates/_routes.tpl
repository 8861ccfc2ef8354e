{{/* Traefik's dynamic configuration. */}}
{{- define "framestep.routes" -}}
{{- $nodes := include "framestep.fleet" . | splitList "," -}}
{{- $tls := .Values.tls -}}
{{- if and $tls.requireClientCertificate (not $tls.secret) -}}
{{- fail "tls.requireClientCertificate needs tls.secret" -}}
{{- end -}}
http:
  routers:
    # No health check and no retry: only this node can answer, and only the client can resend safely.
    {{- range $nodes }}
    {{ . }}:
      entryPoints: [grpc]
      rule: Header(`framestep-node`, `{{ . }}`)
      service: {{ . }}
    {{- end }}
    # Only calls that change nothing are balanced. A resent create could otherwise run on two nodes.
    placement:
      entryPoints: [grpc]
      rule: >-
        !HeaderRegexp(`framestep-node`, `.`)
        && PathRegexp(`^/(framestep\.v1\.NodeService/|grpc\.health\.|grpc\.reflection\.)`)
      middlewares: [another-node]
      service: placement
    # Traefik listens before it has read this file. So its probes pass only once it has.
    ping:
      entryPoints: [ping]
      rule: Path(`/ping`)
      service: ping@internal
  middlewares:
    another-node:
      retry: {attempts: 3}
  services:
    {{- range $nodes }}
    {{ . }}:
      loadBalancer:
        serversTransport: nodes
        servers:
          - url: h2c://{{ . }}:7224
    {{- end }}
    placement:
      loadBalancer:
        serversTransport: nodes
        healthCheck: {mode: grpc, interval: 2s, timeout: 1900ms}
        servers:
          {{- range $nodes }}
          - url: h2c://{{ . }}:7224
          {{- end }}
  serversTransports:
    nodes:
      # Finds a machine that died without closing its connections.
      forwardingTimeouts: {dialTimeout: 2s, readIdleTimeout: 10s, pingTimeout: 10s}
{{- if $tls.secret }}
tls:
  stores:
    default:
      defaultCertificate:
        certFile: /run/secrets/tls/tls.crt
        keyFile: /run/secrets/tls/tls.key
  {{- if $tls.requireClientCertificate }}
  options:
    default:
      clientAuth:
        clientAuthType: RequireAndVerifyClientCert
        caFiles: [/run/secrets/tls/ca.crt]
  {{- end }}
{{- end }}
{{- end }}
