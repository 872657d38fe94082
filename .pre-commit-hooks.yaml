- id: patchlint
  name: patchlint
  description: Finds patches that overwrite each other, and manifests that a cluster would refuse
  # pre-commit's own Rust support installs without the lock file.
  language: script
  entry: .github/pre-commit.sh check --pre-commit
  # A patch means nothing alone, so whole targets are checked, not the staged files.
  pass_filenames: false
  # pre-commit would skip a commit that only deletes files, which can break a reference.
  always_run: true
