# Runs a game's Framestep scenarios on GitLab CI. Copy the job into .gitlab-ci.yml, after a job in the
# build stage that keeps the ROM and its symbol files as artifacts. It downloads a released program, so
# nothing compiles Rust.
#
# Under Settings, CI/CD, Variables, set:
#   FRAMESTEP_REPOSITORY  OWNER/NAME of the GitHub repository whose releases hold Framestep
#   FRAMESTEP_ADDR        optional: a shared daemon. Without it, each job runs a private one
#   FRAMESTEP_TOKEN       optional, masked: that daemon's token
#
# This file is untried: it has not run on GitLab.
framestep:
  stage: test
  image: buildpack-deps:bookworm-curl
  variables:
    FRAMESTEP_VERSION: v0.2.0
  before_script:
    - |
      : "${FRAMESTEP_REPOSITORY:?set the variable FRAMESTEP_REPOSITORY to OWNER/NAME}"
      release="https://github.com/$FRAMESTEP_REPOSITORY/releases/download/$FRAMESTEP_VERSION"
      package="framestep-$(uname -m)-unknown-linux-gnu.tar.gz"
      cd "$(mktemp -d)"
      curl --fail --silent --show-error --location --retry 3 --remote-name-all "$release/$package" "$release/SHA256SUMS"
      sha256sum --check --ignore-missing SHA256SUMS
      tar -xzf "$package"
      export PATH="$PWD:$PATH"
      cd "$CI_PROJECT_DIR"
  script:
    - framestep test --junit framestep-junit.xml
  artifacts:
    when: always
    expire_in: 2 weeks
    paths:
      - .framestep/
    reports:
      junit: framestep-junit.xml
