# Only the client. The server and its telemetry would double the time to compile.
generator:
  features:
    disable_all: true
    enable: [paths/client, client/request/validation]
