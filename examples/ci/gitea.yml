# .gitea/workflows/review.yml. Findings appear in the job's log.
name: Review
on: pull_request

jobs:
  review:
    runs-on: ubuntu-latest
    container: registry.example.com/precedent-client:0.1.0
    steps:
      # The client image has git, and no Node.js for actions/checkout.
      - name: Review
        env:
          PRECEDENT_SERVER: https://precedent.example.com
          PRECEDENT_TOKEN: ${{ secrets.PRECEDENT_TOKEN }}
          GITEA_TOKEN: ${{ github.token }}
          CLONE_URL: ${{ github.server_url }}/${{ github.repository }}
          BASE: ${{ github.event.pull_request.base.sha }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          cd "$(mktemp -d)"
          git init --quiet
          git remote add origin "$CLONE_URL"
          git -c "http.extraHeader=Authorization: token $GITEA_TOKEN" fetch --quiet origin \
            '+refs/heads/*:refs/remotes/origin/*' "refs/pull/$NUMBER/head:refs/pull/head"
          precedent review --base "$BASE" --head refs/pull/head --fail-on critical
