# Three replicas of the guard on one PostgreSQL. docs/operations.md says what to set first.
name: spanwarden

services:
  guard:
    build: .
    command: [--rules, /etc/spanwarden/rules.yaml]
    deploy:
      replicas: 3
    ports:
      # Loopback only: put a proxy with TLS in front.
      - 127.0.0.1:4700-4702:4700
    environment:
      SPANWARDEN_STORE: postgres://spanwarden:${POSTGRES_PASSWORD:?use letters and digits}@postgres/spanwarden
      SPANWARDEN_AGENT_TOKEN: ${SPANWARDEN_AGENT_TOKEN:?}
      SPANWARDEN_OPERATOR_TOKEN: ${SPANWARDEN_OPERATOR_TOKEN:?}
    volumes:
      - ${RULES:-./examples/flight-agent/rules.yaml}:/etc/spanwarden/rules.yaml:ro
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: spanwarden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?use letters and digits}
    volumes:
      - journal:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that runs while the image sets itself up has only a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, spanwarden]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  journal:
