# The daemon, for this machine only. See docs/deploy.md.
name: hardpan
services:
  hardpan:
    build: .
    image: localhost/hardpan
    pull_policy: never
    command: [serve]
    environment:
      HARDPAN_TOKEN: ${HARDPAN_TOKEN:?set HARDPAN_TOKEN to the bearer token that clients will send}
    ports:
      - 127.0.0.1:8765:8765
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, hardpan, health]
      interval: 15s
      timeout: 5s
      start_period: 5s
    restart: unless-stopped
    # The daemon gives requests in flight 20 seconds.
    stop_grace_period: 25s
