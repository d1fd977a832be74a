links:
  image: python:3.15
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH  # GitLab compares a merge request with this report
      allow_failure: true
  variables:
    GIT_DEPTH: "0"  # --since needs the base commit
    LINKGUARD_GIT: https://git.example.org/OWNER/linkguard.git
  cache:
    key: linkguard
    paths: [.cache/linkguard]
    when: always
  script:
    - pip install -r requirements.txt "site-linkguard @ git+$LINKGUARD_GIT"
    - LINKGUARD_OFFLINE=1 LINKGUARD_FAIL_ON=never mkdocs build  # or: pelican
    # A merged-results pipeline holds the target's later commits too, and only there is the first variable set.
    - linkguard check --format gitlab --output links.json "--since=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}"
  artifacts:
    when: always
    reports:
      codequality: links.json
