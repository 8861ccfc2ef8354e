{{- $name := include "framestep.name" . -}}
{{- $auth := .Values.auth -}}
{{- if eq (not $auth.tokensSecret) (not $auth.allowUnauthenticated) -}}
{{- fail "set either auth.tokensSecret, to a Secret whose key tokens.toml comes from `framestepd token new`, or auth.allowUnauthenticated=true" -}}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "framestep.labels" . | nindent 4 }}
data:
  config.toml: | {{- include "framestep.config" . | trim | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "framestep.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.nodes }}
  serviceName: {{ $name }}-nodes
  # Nodes do not depend on each other. Upgrades still go one at a time.
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  selector:
    matchLabels: {{- include "framestep.nodeLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "framestep.nodeLabels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include "framestep.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "framestep.pod" (dict "root" . "values" .Values "labels" (include "framestep.nodeLabels" .)) | nindent 6 }}
      terminationGracePeriodSeconds: {{ int .Values.stopSeconds }}
      containers:
        - name: framestepd
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [framestepd]
          args:
            - --config=/etc/framestep/config.toml
            - --node=$(POD_NAME)
            - --fleet={{ include "framestep.fleet" . }}
            - --listen=0.0.0.0:7224
            - --metrics-listen=0.0.0.0:9224
            # The volume's root may hold lost+found, and the store wants a folder to itself.
            - --data-dir=/var/lib/framestep/store
            - --log-format=json
            {{- if $auth.tokensSecret }}
            - --tokens-file=/run/secrets/framestep/tokens.toml
            {{- else }}
            - --allow-unauthenticated
            {{- end }}
            {{- with .Values.monitoring.otlpEndpoint }}
            - {{ print "--otlp-endpoint=" . | quote }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: grpc, containerPort: 7224}
            - {name: metrics, containerPort: 9224}
          # Not the "placement" service: a draining node must stay in reach of its sessions' owners.
          startupProbe:
            grpc: {port: 7224}
            periodSeconds: 2
            failureThreshold: {{ div .Values.startSeconds 2 }}
          readinessProbe:
            grpc: {port: 7224}
            periodSeconds: 5
            timeoutSeconds: 5
          # Patient, because a kill loses the unrecorded sessions.
          livenessProbe:
            grpc: {port: 7224}
            periodSeconds: 10
            timeoutSeconds: 10
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext: {{- include "framestep.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /var/lib/framestep}
            - {name: config, mountPath: /etc/framestep, readOnly: true}
            {{- if $auth.tokensSecret }}
            - {name: tokens, mountPath: /run/secrets/framestep, readOnly: true}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        {{- with $auth.tokensSecret }}
        - {name: tokens, secret: {secretName: {{ quote . }}}}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.storage.size }}}
