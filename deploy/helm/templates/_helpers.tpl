{{/* Node names, and so all ids, begin with this. It must never change for a release. */}}
{{- define "framestep.name" -}}
{{- $name := contains "framestep" .Release.Name | ternary .Release.Name (print .Release.Name "-framestep") -}}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,51}$" $name) -}}
{{- fail (printf "%q cannot begin a node's name: use a release name that gives at most 52 lower-case letters, digits and hyphens, starting with a letter" $name) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{/* The nodes' names, with commas between. Each is also that of a pod and of its Service. */}}
{{- define "framestep.fleet" -}}
{{- range $index := until (int .Values.nodes) -}}
{{ if $index }},{{ end }}{{ include "framestep.name" $ }}-{{ $index }}
{{- end -}}
{{- end }}

{{- define "framestep.release" -}}
app.kubernetes.io/name: framestep
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "framestep.labels" -}}
{{ include "framestep.release" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "framestep.nodeLabels" -}}
{{ include "framestep.release" . }}
app.kubernetes.io/component: node
{{- end }}

{{- define "framestep.proxyLabels" -}}
{{ include "framestep.release" . }}
app.kubernetes.io/component: proxy
{{- end }}

{{/* What both kinds of pod share. Takes `root`, the pod's own `values` and its `labels`. */}}
{{- define "framestep.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- .labels | nindent 8 }}
{{- with .root.Values.imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- with .values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with .values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{- define "framestep.containerSecurity" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/* Not toToml: Helm reads every number as a float, and the daemon wants integers. */}}
{{- define "framestep.config" -}}
{{- with .Values.config.threads }}
threads = {{ int64 . }}
{{- end }}
{{- range $table, $entries := omit .Values.config "threads" }}
[{{ $table }}]
{{- range $key, $value := $entries }}
{{- if not (kindIs "invalid" $value) }}
{{ $key }} = {{ kindIs "string" $value | ternary (quote $value) (int64 $value) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
