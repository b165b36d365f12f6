name: Set up evictest
description: Installs Node, micromamba and kind, and builds evictest
inputs:
  kind:
    description: Whether to install kind
    default: 'false'
  micromamba:
    description: Whether to install micromamba, through which the embedded cluster gets its programs
    default: 'false'
runs:
  using: composite
  steps:
    - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
      with:
        node-version: 22
        cache: npm
    - if: inputs.micromamba == 'true'
      uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
      with:
        init-shell: none
    - if: inputs.kind == 'true'
      uses: helm/kind-action@ef37e7f390d99f746eb8b610417061a60e82a6cc # v1.14.0
      with:
        # The node images in .github/plan-nightly.js were built for this release. Change them together.
        version: v0.33.0
        install_only: true
        ignore_failed_clean: true
    - run: npm ci --ignore-scripts && npm run build
      shell: bash
