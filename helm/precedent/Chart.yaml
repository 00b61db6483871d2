apiVersion: v2
name: precedent
description: A self-hosted code reviewer that recalls your team's past reviews
type: application
version: 0.1.0
appVersion: 0.1.0
# For the `sleep` action of a preStop hook.
kubeVersion: ">=1.30.0-0"
