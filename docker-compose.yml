# Copy .env.example to .env and fill it in, then: docker compose up --detach
name: scorecard-monitor

services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: monitor
      POSTGRES_DB: monitor
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    # Errors and statements can quote loans, so they stay out of the log.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 512mb
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      # Over TCP, since the server that sets up a new volume answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=monitor]
      interval: 5s
      timeout: 5s
      retries: 24

  monitor:
    build: .
    restart: unless-stopped
    init: true
    depends_on:
      database:
        condition: service_healthy
    env_file: .env
    environment:
      MONITOR_DATABASE_URL: postgresql://monitor:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@database/monitor
    ports:
      - 127.0.0.1:8000:8000
      - 127.0.0.1:8025:8025 # the mail catcher's page, when it runs
    volumes:
      - ${MODELS_FOLDER:-./models}:/models:ro
      - data:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s

  mail:
    image: axllent/mailpit:v1.27
    profiles: [mail]
    # It shares the service's network, since mail goes unencrypted only to loopback.
    network_mode: service:monitor
    environment:
      MP_SMTP_BIND_ADDR: 127.0.0.1:1025

volumes:
  database:
  data:
