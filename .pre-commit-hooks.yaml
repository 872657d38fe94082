- id: patchlint
  name: patchlint
  description: Finds patches that overwrite each other, and manifests that a cluster would refuse
  # pre-commit's own Rust support installs without the lock file.
  language: script
  entry: .github/pre-commit.sh check
  # A patch means nothing alone, so whole targets are checked, not the staged files.
  pass_filenames: false
  files: (\.(ya?ml|json|env|properties)|(^|/)Kustomization)$
