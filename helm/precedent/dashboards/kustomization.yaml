# The dashboards for the manifests in k8s/. The chart has a template of its own for them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: precedent
configMapGenerator:
  - name: precedent-dashboards
    files: [precedent-inference.json, precedent-review-latency.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
