# For projects whose hooks pre-commit manages. Each needs `git-ralph` on PATH, and does nothing without it.
- id: ralph-trailer
  name: "git ralph: offer the next task's trailer"
  entry: hooks/prepare-commit-msg
  language: script
  stages: [prepare-commit-msg]
  always_run: true
  pass_filenames: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: ralph-drive
  name: "git ralph: wake the runner"
  entry: hooks/post-commit
  language: script
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: ralph-notes
  name: "git ralph: keep notes through rewrites"
  entry: hooks/post-rewrite
  language: script
  stages: [post-rewrite]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: ralph-push
  name: "git ralph: push the session's state"
  entry: hooks/pre-push
  language: script
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: ralph-close
  name: "git ralph: close a merged session"
  entry: hooks/post-merge
  language: script
  stages: [post-merge]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: "3.2.0"
