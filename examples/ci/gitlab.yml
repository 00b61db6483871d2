# Two jobs for .gitlab-ci.yml. Findings appear in the merge request's Code Quality widget.
# Keep PRECEDENT_TOKEN in a masked CI/CD variable.
review:
  image:
    name: registry.example.com/precedent-client:0.1.0
    entrypoint: [""]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    PRECEDENT_SERVER: https://precedent.example.com
  script:
    # In a merged-results pipeline, CI_COMMIT_SHA is a merge commit, whose lines are not those of the branch.
    - >-
      precedent review --repo "$CI_MERGE_REQUEST_PROJECT_URL" --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      --head "${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      --fail-on critical --format codequality > precedent.json
  after_script:
    - cat precedent.json
  artifacts:
    when: always
    reports:
      codequality: precedent.json

# The widget shows nothing without a report on the base commit to compare with. An empty one makes every finding new.
review-baseline:
  image:
    name: registry.example.com/precedent-client:0.1.0
    entrypoint: [""]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > precedent.json
  artifacts:
    expire_in: 1 year
    reports:
      codequality: precedent.json
