- id: patchlint
  name: patchlint
  description: Finds kustomize patches that overwrite each other
  language: rust
  entry: patchlint check
  # A patch means nothing alone, so whole targets are checked, not the staged files.
  pass_filenames: false
  files: (\.(ya?ml|json|env|properties)|(^|/)Kustomization)$
