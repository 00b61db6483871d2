name: Precedent
description: Review a pull request or a push on your Precedent server. Check out with `fetch-depth` 0 first.

inputs:
  server:
    description: The gateway, as host:port or https://host:port.
    required: true
  token:
    description: A token for this repository.
  image:
    description: The client image. Without one, `precedent` is taken from PATH, or else built with cargo.
  ca-file:
    description: A PEM file with the authority of the gateway's certificate, if the system does not know it.
  format:
    description: github, markdown, sarif, codequality, rdjson, json or text.
    default: github
  output:
    description: A file for the report. Without one, markdown goes to the job's summary, and the rest to its log.
  fail-on:
    description: Fail the job on a finding that is this serious or more (critical, warning or info).
  lint-results:
    description: Files in the checkout with linters' results as SARIF or rdjson, one on each line.
  timeout:
    description: How long the review may take.
    default: 20m

runs:
  using: composite
  steps:
    # Values reach the script as variables, so a branch's name is never read as shell code.
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        PRECEDENT_SERVER: ${{ inputs.server }}
        PRECEDENT_TOKEN: ${{ inputs.token }}
        IMAGE: ${{ inputs.image }}
        CA_FILE: ${{ inputs.ca-file }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
        FAIL_ON: ${{ inputs.fail-on }}
        LINT_RESULTS: ${{ inputs.lint-results }}
        TIMEOUT: ${{ inputs.timeout }}
        # For a pull request, GITHUB_SHA is a merge commit, whose lines are not those of the branch.
        BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
