# For `promtool test rules`, on the rules that the chart renders with its default thresholds.
rule_files: [rules.yaml]

tests:
  - name: small reviews that stay slow
    interval: 1m
    input_series:
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="1-3", status="complete", le="300"}'
        values: 0x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="1-3", status="complete", le="600"}'
        values: 0+1x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="1-3", status="complete", le="+Inf"}'
        values: 0+1x90
    alert_rule_test:
      - {alertname: PrecedentReviewsSlow, eval_time: 30m, exp_alerts: []}
      - alertname: PrecedentReviewsSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: warning}
            exp_annotations:
              summary: Small reviews take 9m 45s at p95.
              runbook_url: docs/runbook.md#precedentreviewsslow

  - name: one slow review, and large ones that take long
    interval: 1m
    input_series:
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="1-3", status="complete", le="300"}'
        values: 0x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="1-3", status="complete", le="600"}'
        values: 0 1x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="1-3", status="complete", le="+Inf"}'
        values: 0 1x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="51+", status="complete", le="300"}'
        values: 0x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="51+", status="complete", le="600"}'
        values: 0+1x90
      - series: 'precedent_review_duration_seconds_bucket{namespace="reviews", release="precedent", hunks="51+", status="complete", le="+Inf"}'
        values: 0+1x90
    alert_rule_test:
      - {alertname: PrecedentReviewsSlow, eval_time: 37m, exp_alerts: []}
      - {alertname: PrecedentReviewsSlow, eval_time: 60m, exp_alerts: []}

  - name: a quarter of the reviews are partial
    interval: 1m
    input_series:
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="complete"}'
        values: 0+3x60
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="partial"}'
        values: 0+1x60
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="cancelled"}'
        values: 0+9x60
    alert_rule_test:
      - alertname: PrecedentReviewsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: critical}
            exp_annotations:
              summary: Of recent reviews, 25% were partial or failed.
              runbook_url: docs/runbook.md#precedentreviewsfailing

  - name: one failure on a quiet day
    interval: 1m
    input_series:
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="complete"}'
        values: 0x60
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="failed"}'
        values: 0x30 1x30
    alert_rule_test:
      - {alertname: PrecedentReviewsFailing, eval_time: 45m, exp_alerts: []}

  - name: few failures among many
    interval: 1m
    input_series:
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="complete"}'
        values: 0+50x60
      - series: 'precedent_review_duration_seconds_count{namespace="reviews", release="precedent", status="failed"}'
        values: 0+1x60
    alert_rule_test:
      - {alertname: PrecedentReviewsFailing, eval_time: 45m, exp_alerts: []}

  - name: a backlog that is short, then long, and then stuck
    interval: 1m
    input_series:
      - series: 'precedent_hunks_pending{namespace="reviews", release="precedent"}'
        values: 5x29 100x29 1x60
      - series: 'precedent_review_stage_seconds_count{namespace="reviews", release="precedent", stage="generation"}'
        values: 0+2x59 118x60
    alert_rule_test:
      - {alertname: PrecedentBacklog, eval_time: 29m, exp_alerts: []}
      - alertname: PrecedentBacklog
        eval_time: 50m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: warning}
            exp_annotations:
              summary: Hunks are piling up faster than the models read them.
              runbook_url: docs/runbook.md#precedentbacklog
      - alertname: PrecedentBacklog
        eval_time: 100m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: warning}
            exp_annotations:
              summary: Hunks are piling up faster than the models read them.
              runbook_url: docs/runbook.md#precedentbacklog

  - name: an idle gateway
    interval: 1m
    input_series:
      - series: 'precedent_hunks_pending{namespace="reviews", release="precedent"}'
        values: 0x60
      - series: 'precedent_review_stage_seconds_count{namespace="reviews", release="precedent", stage="generation"}'
        values: 7x60
    alert_rule_test:
      - {alertname: PrecedentBacklog, eval_time: 50m, exp_alerts: []}

  - name: a burst of refusals, and later a lasting overload
    interval: 1m
    input_series:
      - series: 'precedent_refusals_total{namespace="reviews", release="precedent", reason="overload"}'
        values: 0 9x38 9+1x40
      - series: 'precedent_refusals_total{namespace="reviews", release="precedent", reason="rate_limit"}'
        values: 0+5x80
    alert_rule_test:
      - {alertname: PrecedentRefusingReviews, eval_time: 20m, exp_alerts: []}
      - alertname: PrecedentRefusingReviews
        eval_time: 60m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: warning}
            exp_annotations:
              summary: The gateway is full, and turns reviews away.
              runbook_url: docs/runbook.md#precedentrefusingreviews

  - name: a service that stops being ready
    interval: 1m
    input_series:
      - series: 'precedent_ready{namespace="reviews", release="precedent", role="gateway"}'
        values: 1x60
      - series: 'precedent_ready{namespace="reviews", release="precedent", role="embedding"}'
        values: 1x60
      - series: 'precedent_ready{namespace="reviews", release="precedent", role="search"}'
        values: 1x10 0x50
      - series: 'precedent_ready{namespace="reviews", release="precedent", role="generation"}'
        values: 1x60
      - series: 'precedent_ready{namespace="reviews", release="precedent", role="refinement"}'
        values: 1x60
    alert_rule_test:
      - {alertname: PrecedentServiceDown, eval_time: 20m, exp_alerts: []}
      - alertname: PrecedentServiceDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: critical, role: search}
            exp_annotations:
              summary: The search service has no ready replica.
              runbook_url: docs/runbook.md#precedentservicedown

  - name: jobs that wait and fail
    interval: 1m
    input_series:
      - series: 'precedent_jobs_overdue_seconds{namespace="reviews", release="precedent"}'
        values: 0+60x60
      - series: 'precedent_job_attempts_total{namespace="reviews", release="precedent", outcome="failed"}'
        values: 0x10 1x20 3x30
    alert_rule_test:
      - {alertname: PrecedentJobsWaiting, eval_time: 30m, exp_alerts: []}
      - {alertname: PrecedentJobsFailing, eval_time: 30m, exp_alerts: []}
      - alertname: PrecedentJobsWaiting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: warning}
            exp_annotations:
              summary: A pull request has waited 40m 0s for its review to start.
              runbook_url: docs/runbook.md#precedentjobswaiting
      - alertname: PrecedentJobsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: warning}
            exp_annotations:
              summary: Jobs from webhooks or chat have failed for good.
              runbook_url: docs/runbook.md#precedentjobsfailing
