# For `promtool test rules`, on the rules that the chart renders with vLLM.
rule_files: [rules.yaml]

tests:
  - name: one pod that stops answering, and then the other
    interval: 1m
    input_series:
      - series: 'up{namespace="reviews", release="precedent", job="precedent-vllm", pod="a"}'
        values: 0x60
      - series: 'up{namespace="reviews", release="precedent", job="precedent-vllm", pod="b"}'
        values: 1x20 0x40
    alert_rule_test:
      - {alertname: PrecedentModelServerDown, eval_time: 30m, exp_alerts: []}
      - alertname: PrecedentModelServerDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {namespace: reviews, release: precedent, severity: critical}
            exp_annotations:
              summary: No vLLM pod answers.
              runbook_url: docs/runbook.md#precedentmodelserverdown
