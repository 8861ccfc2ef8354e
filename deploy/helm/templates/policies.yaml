{{- $name := include "framestep.name" . -}}
{{- range $component := list "node" "proxy" }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-{{ $component }}
  labels: {{- include "framestep.labels" $ | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include (printf "framestep.%sLabels" $component) $ | nindent 6 }}
{{- end }}
{{- if .Values.networkPolicy }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $name }}-nodes
  labels: {{- include "framestep.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "framestep.nodeLabels" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchLabels: {{- include "framestep.proxyLabels" . | nindent 14 }}
    - ports: [{port: metrics}]
{{- end }}
