{{- $name := print (include "framestep.name" .) "-proxy" -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "framestep.labels" . | nindent 4 }}
data:
  routes.yaml: | {{- include "framestep.routes" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "framestep.labels" . | nindent 4 }}
spec:
  replicas: {{ int .Values.proxy.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels: {{- include "framestep.proxyLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "framestep.proxyLabels" . | nindent 8 }}
      annotations:
        checksum/routes: {{ include "framestep.routes" . | sha256sum | quote }}
        {{- with .Values.proxy.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "framestep.pod" (dict "root" . "values" .Values.proxy "labels" (include "framestep.proxyLabels" .)) | nindent 6 }}
      containers:
        - name: traefik
          image: {{ quote .Values.proxy.image }}
          command: [traefik]
          args:
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
            - --log.format=json
            - --providers.file.filename=/etc/routes/routes.yaml
            - --providers.file.watch=false
            - --entryPoints.grpc.address=0.0.0.0:7224
            # By default a stream is cut after 60 seconds, however busy.
            - --entryPoints.grpc.transport.respondingTimeouts.readTimeout=0
            # Keeps answering while Kubernetes takes the pod out of the Service.
            - --entryPoints.grpc.transport.lifeCycle.requestAcceptGraceTimeout=5s
            - --entryPoints.grpc.http2.maxConcurrentStreams=1024
            {{- if .Values.tls.secret }}
            - --entryPoints.grpc.http.tls=true
            {{- end }}
            - --entryPoints.ping.address=0.0.0.0:8081
            - --ping.manualRouting=true
          ports:
            - {name: grpc, containerPort: 7224}
            - {name: ping, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /ping, port: ping}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /ping, port: ping}
            timeoutSeconds: 5
          resources: {{ toJson .Values.proxy.resources }}
          securityContext: {{- include "framestep.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: routes, mountPath: /etc/routes, readOnly: true}
            {{- if .Values.tls.secret }}
            - {name: tls, mountPath: /run/secrets/tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: routes, configMap: {name: {{ $name }}}}
        {{- with .Values.tls.secret }}
        - {name: tls, secret: {secretName: {{ quote . }}}}
        {{- end }}
