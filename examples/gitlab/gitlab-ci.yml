# Shows what a merge request would break, as Code Quality findings and as test results.
tfk8s-doctor:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # GitLab shows Code Quality on a merge request only if the target branch has a report too.
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install "git+https://github.com/OWNER/tfk8s-doctor@v0.2.0"
  script:
    # The first is set where the pipeline runs on the merged result. The default branch has neither.
    - >-
      tfk8s-doctor check
      --since "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD}}"
      --output gitlab=gl-code-quality-report.json
      --output junit=tfk8s-doctor.xml
  artifacts:
    when: always
    reports:
      codequality: gl-code-quality-report.json
      junit: tfk8s-doctor.xml
