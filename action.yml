name: patchlint
description: Shows what a pull request will change in each Kubernetes cluster, and what will break
branding:
  icon: layers
  color: blue

inputs:
  paths:
    description: Kustomizations, charts, manifests or folders to search, one on each line, with `*` and `**` for any name. By default, the working directory.
  working-directory:
    description: The folder that `paths` and `baseline` start from.
    default: .
  baseline:
    description: A recorded baseline, manifests, or a `kubectl get -o yaml` dump to compare with.
  base-ref:
    description: The branch, tag or commit to compare with, which is fetched if need be. By default, the base of the pull request, merge group or push.
  merge-base:
    description: "`false` compares with `base-ref` itself. By default, with the commit at which the branch left it, if there is one."
  fail-on:
    description: The least severity that fails the step, of `error` (the default), `warning` and `never`.
  fail-on-diff:
    description: Fail if any resource changes.
    default: "false"
  fail-on-existing:
    description: Fail on findings that the base already has, too.
    default: "false"
  fail-on-unchecked:
    description: Fail if an edit could not be checked.
    default: "false"
  only-cluster:
    description: Check only what is deployed to the cluster with this name.
  changed-only:
    description: Check only the targets that read a changed file.
    default: "false"
  schemas:
    description: Files or folders of CRDs or JSON Schemas for custom kinds, one on each line.
  kubernetes-version:
    description: The version of the clusters that state none of their own.
  enable-helm:
    description: Render the Helm releases of Flux and Argo CD, and the `helmCharts` of kustomizations.
    default: "false"
  helm-version:
    description: "The helm to render with: `3`, `4`, or a version such as `3.19.5`. It is downloaded unless the runner has it. By default, the runner's."
  helm-command:
    description: A helm program to render with, in place of `helm-version`.
  helm-download-url:
    description: Where `helm-version` downloads helm's archives and their checksums.
    default: https://get.helm.sh
  helm-kube-version:
    description: The Kubernetes version that charts see.
  helm-api-versions:
    description: The further API versions that charts see, one on each line.
  values:
    description: Values files for the charts under `paths`, one on each line.
  repo:
    description: Folders with checkouts of other repositories, one on each line. Their deployers and charts are followed.
  chart-mirror:
    description: "`PREFIX=URL`, one on each line. Charts whose address starts with PREFIX are pulled from URL."
  allow-host:
    description: The only hosts to download from, besides mirrors, one on each line. By default, any public host, and the private ones that the base commit names.
  registry-logins:
    description: "`HOST=USER:PASSWORD` for private chart repositories and registries, one on each line."
  cache-charts:
    description: Keep the charts that were pulled without a login in the Actions cache.
    default: "true"
  allow-remote:
    description: Fetch remote bases, and the git sources of Applications.
    default: "false"
  fetch-timeout:
    description: The limit in seconds for each download of a chart or base, and each run of helm. By default, 120.
  load-restrictor:
    description: "`LoadRestrictionsNone` if the repository is built with that setting."
  comment:
    description: "Keep one comment up to date on the pull request. Needs `pull-requests: write`."
    default: "true"
  comment-key:
    description: A name for the job's comment, and its SARIF category.
  comment-author:
    description: The login that `token` writes as, if it is a GitHub App's, such as `my-app[bot]`.
  suggestions:
    description: "Post the fixes for lines of the pull request's diff as a review. Needs `pull-requests: write`."
    default: "false"
  sarif:
    description: "Upload to code scanning. Needs `security-events: write`."
    default: "false"
  publish:
    description: Check nothing, and post this saved report. For a `workflow_run` job.
  token:
    description: The token for the comment, code scanning, and fetching the base commit if the checkout kept no credentials.
    default: ${{ github.token }}
  download-url:
    description: A mirror of patchlint's releases, which has `TAG/ARCHIVE` below it. By default, the place where this version was released.
  binary:
    description: A patchlint binary to run instead of a release or a build.

outputs:
  errors:
    description: The number of new errors.
    value: ${{ steps.run.outputs.errors }}
  warnings:
    description: The number of new warnings.
    value: ${{ steps.run.outputs.warnings }}
  existing:
    description: The number of findings that the base already has.
    value: ${{ steps.run.outputs.existing }}
  changes:
    description: The number of resources that change.
    value: ${{ steps.run.outputs.changes }}
  routine:
    description: "`true` if every changed file was checked and nothing asks for a person's attention, else `false`."
    value: ${{ steps.run.outputs.routine }}
  report:
    description: The path of the JSON report.
    value: ${{ steps.run.outputs.report }}
  sarif:
    description: The path of the SARIF file.
    value: ${{ steps.run.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: locate
      name: Find patchlint
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/locate.sh"
      env:
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}

    # Restored and saved in separate steps, since actions/cache saves nothing from a job that findings fail.
    - id: cache
      name: Restore an earlier build
      if: steps.locate.outputs.cache-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.locate.outputs.binary }}
        key: ${{ steps.locate.outputs.cache-key }}

    - name: Build patchlint
      if: steps.locate.outputs.cache-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/build.sh"
      env:
        BINARY: ${{ steps.locate.outputs.binary }}

    - name: Save the build
      if: steps.locate.outputs.cache-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.locate.outputs.binary }}
        key: ${{ steps.locate.outputs.cache-key }}

    - id: helm
      name: Find helm
      if: inputs.helm-version != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/helm.sh"
      env:
        INPUT_ENABLE_HELM: ${{ inputs.enable-helm }}
        INPUT_HELM_VERSION: ${{ inputs.helm-version }}
        INPUT_HELM_COMMAND: ${{ inputs.helm-command }}
        INPUT_HELM_DOWNLOAD_URL: ${{ inputs.helm-download-url }}
        INPUT_PUBLISH: ${{ inputs.publish }}

    - id: charts
      name: Find the cache of charts
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/charts.sh" before
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ENABLE_HELM: ${{ inputs.enable-helm }}
        INPUT_CACHE_CHARTS: ${{ inputs.cache-charts }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_PUBLISH: ${{ inputs.publish }}

    # A saved cache cannot change, so each content has a key of its own, and the latest is found by its prefix.
    - id: restored
      name: Restore charts
      if: steps.charts.outputs.folder != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.charts.outputs.folder }}/helm/public
        key: ${{ steps.charts.outputs.prefix }}
        restore-keys: ${{ steps.charts.outputs.prefix }}

    - id: run
      name: Run patchlint
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        BINARY: ${{ steps.locate.outputs.binary }}
        GITHUB_TOKEN: ${{ inputs.token }}
        PATCHLINT_MATRIX: ${{ toJSON(matrix) }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BASE_REF: ${{ inputs.base-ref }}
        INPUT_MERGE_BASE: ${{ inputs.merge-base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_ON_DIFF: ${{ inputs.fail-on-diff }}
        INPUT_FAIL_ON_EXISTING: ${{ inputs.fail-on-existing }}
        INPUT_FAIL_ON_UNCHECKED: ${{ inputs.fail-on-unchecked }}
        INPUT_ONLY_CLUSTER: ${{ inputs.only-cluster }}
        INPUT_CHANGED_ONLY: ${{ inputs.changed-only }}
        INPUT_SCHEMAS: ${{ inputs.schemas }}
        INPUT_ENABLE_HELM: ${{ inputs.enable-helm }}
        HELM_FAILURE: ${{ steps.helm.outputs.failure }}
        HELM_COMMAND: ${{ steps.helm.outputs.command }}
        INPUT_HELM_COMMAND: ${{ inputs.helm-command }}
        INPUT_KUBERNETES_VERSION: ${{ inputs.kubernetes-version }}
        INPUT_FETCH_TIMEOUT: ${{ inputs.fetch-timeout }}
        INPUT_HELM_KUBE_VERSION: ${{ inputs.helm-kube-version }}
        INPUT_HELM_API_VERSIONS: ${{ inputs.helm-api-versions }}
        INPUT_VALUES: ${{ inputs.values }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_CHART_MIRROR: ${{ inputs.chart-mirror }}
        INPUT_ALLOW_HOST: ${{ inputs.allow-host }}
        INPUT_REGISTRY_LOGINS: ${{ inputs.registry-logins }}
        CACHE_FOLDER: ${{ steps.charts.outputs.folder }}
        INPUT_ALLOW_REMOTE: ${{ inputs.allow-remote }}
        INPUT_LOAD_RESTRICTOR: ${{ inputs.load-restrictor }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
        INPUT_SUGGESTIONS: ${{ inputs.suggestions }}
        INPUT_CACHE_CHARTS: ${{ inputs.cache-charts }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_PUBLISH: ${{ inputs.publish }}

    - id: new-charts
      name: Look for new charts
      if: always() && steps.charts.outputs.folder != ''
      continue-on-error: true
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/charts.sh" after
      env:
        CACHE_FOLDER: ${{ steps.charts.outputs.folder }}
        KEY_PREFIX: ${{ steps.charts.outputs.prefix }}
        RESTORED_KEY: ${{ steps.restored.outputs.cache-matched-key }}

    - name: Save charts
      if: always() && steps.new-charts.outputs.key != ''
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.charts.outputs.folder }}/helm/public
        key: ${{ steps.new-charts.outputs.key }}

    - name: Upload to code scanning
      if: always() && inputs.sarif == 'true' && steps.run.outputs.sarif != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/sarif.sh"
      env:
        SARIF_FILE: ${{ steps.run.outputs.sarif }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        GITHUB_TOKEN: ${{ inputs.token }}
