{{- $name := include "framestep.name" . -}}
{{- $labels := merge (include "framestep.labels" . | fromYaml) .Values.monitoring.labels -}}
{{- if .Values.monitoring.prometheusOperator }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec:
  selector:
    matchLabels: {{- include "framestep.nodeLabels" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      relabelings:
        - {targetLabel: job, replacement: framestep}
        - {targetLabel: instance, sourceLabels: [__meta_kubernetes_pod_name]}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  labels: {{ toJson $labels }}
spec: {{- .Files.Get "monitoring/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.grafanaDashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  labels: {{ merge (deepCopy $labels) (dict "grafana_dashboard" "1") | toJson }}
data:
  framestep.json: | {{- .Files.Get "monitoring/dashboard.json" | nindent 4 }}
{{- end }}
