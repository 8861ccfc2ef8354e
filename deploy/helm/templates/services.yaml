{{- $name := include "framestep.name" . -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "framestep.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "framestep.proxyLabels" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ int .Values.service.port }}, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-nodes
  labels: {{- include "framestep.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "framestep.nodeLabels" . | nindent 4 }}
  ports:
    - {name: metrics, port: 9224, targetPort: metrics}
{{- /* A Service for each node has a fixed address, so no cached DNS answer prolongs a restart. */}}
{{- range include "framestep.fleet" . | splitList "," }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ . }}
  labels: {{- include "framestep.labels" $ | nindent 4 }}
spec:
  selector:
    {{- include "framestep.nodeLabels" $ | nindent 4 }}
    statefulset.kubernetes.io/pod-name: {{ . }}
  ports:
    - {name: grpc, port: 7224, targetPort: grpc}
{{- end }}
