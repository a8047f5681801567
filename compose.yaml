# Set POSTGRES_PASSWORD, in the environment or in .env. There is no default.
name: orderlock

services:
  orderlock:
    build: .
    environment:
      DATABASE_URL: postgres://orderlock@postgres/orderlock?sslmode=disable
      # Apart from the URL, where some characters would need escaping.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    ports:
      - 127.0.0.1:8080:8080
    depends_on:
      postgres:
        condition: service_healthy
    read_only: true
    restart: unless-stopped
    # A server takes up to 60 s to finish the requests that it has accepted.
    stop_grace_period: 65s

  # It publishes no port, so only the service above reaches it.
  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: orderlock
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - data:/var/lib/postgresql
    healthcheck:
      # Over TCP, which the image's first, temporary server does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=orderlock]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  data:
