# .github/workflows/review.yml. Findings appear as code scanning alerts on the pull request.
name: Review
# Do not add `push`: a report on one push's diff would close the branch's earlier alerts as fixed.
on: pull_request

permissions:
  contents: read
  security-events: write

jobs:
  review:
    # The pull request of a fork, or of Dependabot, gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: acme/precedent@main
        with:
          server: https://precedent.example.com
          token: ${{ secrets.PRECEDENT_TOKEN }}
          image: registry.example.com/precedent-client:0.1.0
          format: sarif
          output: precedent.sarif
      - if: ${{ !cancelled() && hashFiles('precedent.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: precedent.sarif
          # The report's lines are those of the head, and not of the merge commit.
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
