# Build it from deploy/Dockerfile and push it where the cluster can pull it.
image:
  repository: framestep
  # Empty: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Drain a node before removing it: its sessions and recordings go out of reach with it.
nodes: 3

# Set one of the two.
auth:
  # A Secret whose key tokens.toml is a file from `framestepd token new`.
  tokensSecret: ""
  # Anyone who can connect is then an operator.
  allowUnauthenticated: false

# Traefik ends TLS.
tls:
  # A Secret with tls.crt and tls.key. Empty: plain HTTP/2.
  secret: ""
  # Admit only clients with a certificate from that Secret's ca.crt.
  requireClientCertificate: false

# The daemon's config file. Limits hold for each node, not for the fleet.
config:
  limits:
    # Raise these together with the memory under resources.
    node_sessions: 5000
    node_explorations: 4
  retention:
    # null: keep recordings, checkpoints and explorations until they are deleted.
    max_age: 14d

# Kubernetes refuses to change these after the install; resize the claims themselves.
storage:
  size: 50Gi
  # Empty: the cluster's default. It must be a block device, not a network file system.
  className: ""

resources:
  requests:
    cpu: 2
    memory: 4Gi
  limits:
    memory: 4Gi

# To store every session on the way down, and to resume them on the way up.
stopSeconds: 120
startSeconds: 600

# More variables for the daemon, such as RUST_LOG or OTEL_TRACES_SAMPLER.
env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []

proxy:
  image: traefik:v3.7.1
  replicas: 2
  resources:
    requests:
      cpu: 500m
      memory: 256Mi
    limits:
      memory: 1Gi
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []

# Where clients connect.
service:
  type: ClusterIP
  port: 7224
  annotations: {}

# Lets only the proxy reach the nodes' API, so that nobody goes round its TLS.
networkPolicy: true

monitoring:
  # An OTLP collector for traces and metrics, as http://HOST:4317.
  otlpEndpoint: ""
  # A PodMonitor and a PrometheusRule. They need the Prometheus Operator.
  prometheusOperator: false
  # A ConfigMap that Grafana's dashboard sidecar picks up.
  grafanaDashboard: false
  # Labels by which your Prometheus and Grafana select those three.
  labels: {}
