# .github/workflows/review.yml. Findings appear as annotations on the pull request.
name: Review
on: pull_request

permissions:
  contents: read

jobs:
  review:
    # The pull request of a fork, or of Dependabot, gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    # A runner that can reach the gateway.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      # Your organisation's copy of Precedent's repository.
      - uses: acme/precedent@main
        with:
          server: https://precedent.example.com
          token: ${{ secrets.PRECEDENT_TOKEN }}
          image: registry.example.com/precedent-client:0.1.0
          fail-on: critical
