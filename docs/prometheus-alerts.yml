# Alert rules for `tickreel serve`, scraped with the staff token as the job `tickreel`. See monitoring.md.
groups:
  - name: tickreel
    rules:
      - alert: TickreelUnreachable
        expr: up{job="tickreel"} == 0
        for: 2m
        annotations:
          summary: "tickreel serve on {{ $labels.instance }} does not answer"
      - alert: TickreelNotWell
        expr: tickreel_problem == 1
        for: 30s
        annotations:
          summary: "{{ $labels.instance }} has a problem of the kind {{ $labels.kind }}; see /staff/health"
      # A service manager restarts a killed server too quickly for the rule above.
      - alert: TickreelServerWasKilled
        expr: increase(tickreel_server_kills_total[15m]) > 0
        annotations:
          summary: "{{ $labels.server }} ended without shutting down, and was started again"
      # Leave this out for a game that may pause, or send nothing, while players are on.
      - alert: TickreelGameSendsNothing
        expr: tickreel_server_state{state="waiting"} == 1
        for: 1m
        annotations:
          summary: "{{ $labels.server }} has a match open, and no ticks come"
      # Leave this out if servers are meant to be off at times.
      - alert: TickreelServerShutDown
        expr: tickreel_server_state{state="shut_down"} == 1
        for: 10m
        annotations:
          summary: "{{ $labels.server }} has shut down, and has not come back"
      # This also finds a push from cron that no longer runs. Allow more than the time between its runs.
      - alert: TickreelPushIsLate
        expr: tickreel_push_success_age_seconds > 3600
        annotations:
          summary: "The push to {{ $labels.destination }} has not succeeded for an hour"
