# A SigNoz on loopback, deployed by Foundry: SIGNOZ_JWT_SECRET=$(openssl rand -hex 32) foundryctl cast
apiVersion: v1alpha1
kind: Installation
metadata:
  # Not "signoz", so that it shares no container or volume with an installation of your own.
  name: spanwarden
spec:
  deployment:
    mode: docker
    flavor: compose
  signoz:
    spec:
      image: signoz/signoz:v0.138.0
      env:
        SIGNOZ_TOKENIZER_JWT_SECRET: ${SIGNOZ_JWT_SECRET:?}
        SIGNOZ_STATSREPORTER_ENABLED: "false"
  ingester:
    spec:
      image: signoz/signoz-otel-collector:v0.144.7
  patches:
    # Foundry publishes on every interface, where anyone could register as the first user.
    - target: deployment/compose.yaml
      operations:
        - op: replace
          path: /services/spanwarden-signoz-0/ports
          value: ["127.0.0.1:8080:8080"]
        - op: replace
          path: /services/ingester/ports
          value: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
