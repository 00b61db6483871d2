# The namespace is part of the services' addresses. For another, render the chart again: docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - precedent.yaml
  - ../helm/precedent/dashboards
