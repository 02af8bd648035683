# Local hooks only, so that this works offline. They use the tools in .venv (see the README).
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy
        language: system
        files: ^gitralph/
        pass_filenames: false
      - id: import-linter
        name: imports point down
        entry: .venv/bin/lint-imports
        language: system
        files: ^gitralph/
        pass_filenames: false
