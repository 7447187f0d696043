# A Prometheus rule file. For the Prometheus Operator, make it the spec of a PrometheusRule.
groups:
  - name: syncset
    rules:
      # The other alerts are silent while this one fires, since only a leader has their series.
      # With several installations, repeat the rule for each, with its job as a label.
      - alert: SyncSetControllerAbsent
        expr: absent(leader_election_master_status{name=~"syncset.*"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No controller leads: none runs, can reach its hub, or is scraped. Its log and /readyz say which."
      - alert: SyncSetTargetDown
        expr: syncset_target_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.target }} does not answer. `kubectl describe synctarget {{ $labels.target }}` says why."
      - alert: SyncSetObjectsFailing
        expr: sum by (hub, target) (syncset_objects{health=~"Degraded|Failed|Conflict"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects fail on {{ $labels.target }}. `syncset status` names them."
      - alert: SyncSetFallingBehind
        expr: syncset_backlog_age_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Work for {{ $labels.target }} has waited for over five minutes. Look at its API server, or raise --concurrency."
      - alert: SyncSetRemovalsHeld
        expr: syncset_held_removals > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} removals on {{ $labels.target }} look like an accident. `syncset prune` lists them."
      - alert: SyncSetRolloutStopped
        expr: syncset_rollouts{phase="Stopped"} > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} rollouts have stopped, since too many targets failed. `syncset status` says where, and what to do."
      - alert: SyncSetManyPrunes
        expr: increase(syncset_removals_total{action="pruned"}[10m]) > 100
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.target }} lost over 100 copies in ten minutes. Its Inventory's events give the reasons."
      - alert: SyncSetDriftKeepsComing
        expr: increase(syncset_drift_repairs_total[30m]) > 10
        labels: {severity: info}
        annotations:
          summary: "Something keeps changing copies on {{ $labels.target }}. The DriftRepaired events name it."
      - alert: SyncSetGitDown
        expr: syncset_git_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The repository of {{ $labels.target }} cannot be used. Its condition GitReady says why."
      - alert: SyncSetReviewWaiting
        expr: syncset_git_unapproved_objects > 0
        for: 24h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.target }} has had changes awaiting review for a day."
